// Puts the page together.

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  part("theme").setAttribute("aria-pressed", String(dark));
  repaintAll();
}

/** @param {Job} job */
function summaryView(job) {
  const figures = job.figures.map(({ name, value, unit, note: more }) =>
    make("div", {}, name, make("b", {}, valueText(value, unit)), make("span", { class: "note" }, more)),
  );
  return [
    bar(make("h2", {}, "Where the time went")),
    make("div", { class: "figures" }, ...figures),
    make("ul", {}, ...job.headlines.map((line) => make("li", {}, line))),
    ...job.notes.map(note),
  ];
}

/** @param {number} index */
function showJob(index) {
  const job = report.jobs[index];
  const timeline = new Timeline(job, index);
  const tables = job.tables.filter(({ rows }) => rows.length > 0).map(tableView);
  part("summary").replaceChildren(...summaryView(job));
  part("timeline").replaceChildren(...timeline.elements());
  part("handles").replaceChildren(...handlesView(job));
  part("matrix").replaceChildren(...matrixView(job));
  part("profile").replaceChildren(...(tables.length > 0 ? [make("h2", {}, "Profile"), ...tables] : []));
  return timeline;
}

function start() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => setTheme(system.matches);
  part("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  setTheme(system.matches);
  document.title = `${document.querySelector("h1")?.textContent} – mpitrace`;

  /** @type {Timeline | undefined} */
  let timeline;
  const jobs = choice(
    "Job",
    report.jobs.map(({ title }, index) => [String(index), title]),
    showChosenJob,
  );
  function showChosenJob() {
    if (report.jobs.length > 0) timeline = showJob(jobs.selectedIndex);
    for (const link of document.querySelectorAll("a")) link.hidden = !part(link.hash.slice(1)).firstChild;
    repaintAll();
  }

  showFindings((finding) => {
    const example = finding.examples.find(({ job }) => job === jobs.selectedIndex) ?? finding.examples[0];
    if (example.job !== jobs.selectedIndex) {
      jobs.selectedIndex = example.job;
      showChosenJob();
    }
    timeline?.jumpTo(finding, example);
  });
  if (report.jobs.length > 1)
    part("job-choice").append(make("label", {}, "The rest is about the job ", jobs));
  if (report.jobsLeftOut > 0) {
    const more = counted(report.jobsLeftOut, "more job");
    part("job-choice").append(note(`The verdict covers ${more}, for whose timelines there is no room.`));
  }
  showChosenJob();
}

start();
