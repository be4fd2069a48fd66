// Puts the page together.

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  part("theme").setAttribute("aria-pressed", String(dark));
  repaintAll();
}

/** @param {Job} job */
function stuckView({ fate, stuck }) {
  if (!fate) return [];
  const calls = stuck.map(({ who, thread, site, subject }) =>
    make(
      "li",
      {},
      `${who}${thread > 0 ? `, thread ${thread}` : ""}: ${[siteText(site), subject].filter(Boolean).join(": ")}`,
    ),
  );
  const text = `The job ${fate}, and the figures end with its trace.${calls.length > 0 ? " These calls never returned:" : ""}`;
  return [make("div", { class: "stuck" }, make("b", {}, text), make("ul", {}, ...calls))];
}

/** @type {(job: Job, index: number) => string} */
function jobText({ title, ranks, findings, fate }, index) {
  const facts = [counted(ranks, "rank"), findings > 0 ? counted(findings, "finding") : "", fate];
  return `${index + 1}. ${title} (${facts.filter(Boolean).join(", ")})`;
}

/** @param {Job} job */
function summaryView(job) {
  const figures = job.figures.map(({ name, value, unit, note: more }) =>
    make("div", {}, name, make("b", {}, valueText(value, unit)), make("span", { class: "note" }, more)),
  );
  return [
    bar(make("h2", {}, "Where the time went")),
    ...stuckView(job),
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
  part("causes").replaceChildren(...causesView(job, timeline));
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
  const about = note("");
  const jobs = choice(
    "Job",
    report.jobs.map((job, index) => [String(index), jobText(job, index)]),
    () => {
      address.visit("job-choice");
      chooseJob(jobs.selectedIndex);
    },
  );
  /** @param {number} index */
  function chooseJob(index) {
    if (report.jobs[index] && timeline?.job !== report.jobs[index]) {
      jobs.selectedIndex = index;
      about.textContent = report.jobs[index].about;
      address.set({ job: index > 0 ? String(index) : "" });
      timeline = showJob(index);
    }
    for (const link of document.querySelectorAll("a")) link.hidden = !part(link.hash.slice(1)).firstChild;
    repaintAll();
  }

  const restoreFilters = showFindings((finding, side) => {
    const example = finding.examples.find(({ job }) => job === jobs.selectedIndex) ?? finding.examples[0];
    address.visit("timeline");
    chooseJob(example?.job ?? finding.job);
    if (side) timeline?.jumpToSide(side, example);
    else timeline?.jumpTo(finding, example);
  });
  if (report.jobs.length > 1)
    part("job-choice").append(make("label", {}, "All but the findings is about the job ", jobs), about);
  if (report.jobsLeftOut > 0) {
    const more = counted(report.jobsLeftOut, "more job");
    part("job-choice").append(note(`The verdict covers ${more}, for whose timelines there is no room.`));
  }
  for (const link of document.querySelectorAll("a")) {
    link.onclick = (event) => {
      event.preventDefault();
      address.visit(link.hash.slice(1));
      part(link.hash.slice(1)).scrollIntoView();
    };
  }
  address.follow(() => {
    restoreFilters();
    const index = address.number("job") ?? 0;
    chooseJob(report.jobs[index] ? index : 0);
    timeline?.restore();
  });
  // After a reload, the browser puts back its own position.
  document.getElementById(address.section())?.scrollIntoView();
}

start();
