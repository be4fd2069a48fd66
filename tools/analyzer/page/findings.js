// The list of findings, with its filters.

/** @param {Finding} finding */
function findingBody(finding) {
  const source = finding.source.map(({ number, text, blamed }) =>
    make(blamed ? "mark" : "span", { "data-line": String(number) }, text),
  );
  const details = finding.details.flatMap(({ label, lines }) => {
    const text = lines.join("\n");
    return [make("dt", {}, label), make("dd", {}, label === "stack" ? make("code", {}, text) : text)];
  });
  const body = make("div", { class: "body" }, make("dl", {}, ...details));
  if (source.length > 0) body.prepend(make("pre", { class: "source" }, ...source));
  return body;
}

/** @type {(finding: Finding, jump: (finding: Finding) => void) => HTMLElement} */
function findingCard(finding, jump) {
  const summary = make(
    "summary",
    {},
    make("span", { class: "badge" }, `${finding.severity}: ${finding.rule}`),
    make("span", {}, finding.headline),
    make("code", {}, finding.place),
  );
  const details = make("details", {}, summary, findingBody(finding));
  details.open = report.findings.indexOf(finding) < 3;
  const card = make("article", { class: `finding ${finding.severity}` }, details);
  if (finding.examples.length > 0) card.append(button("Show in timeline", () => jump(finding)));
  return card;
}

/** @param {(finding: Finding) => void} jump */
function showFindings(jump) {
  const all = report.findings;
  if (all.length === 0) return;
  const list = make("div");
  const count = make("span", { class: "note", role: "status" });
  const pager = new Pager(list, 25, (/** @type {Finding} */ finding) => findingCard(finding, jump));

  /** @type {(label: string, any: string, key: "rule" | "severity") => HTMLSelectElement} */
  const filterBy = (label, any, key) => {
    const values = [...new Set(all.map((finding) => finding[key]))].sort();
    return choice(label, [["", any], ...values.map((v) => /** @type {[string, string]} */ ([v, v]))], filter);
  };
  const search = searchBox("Filter findings", filter);
  const severity = filterBy("Severity", "Any severity", "severity");
  const rule = filterBy("Rule", "Any rule", "rule");

  function filter() {
    const kept = all.filter(
      (f) =>
        ["", f.severity].includes(severity.value) &&
        ["", f.rule].includes(rule.value) &&
        matches([f.rule, f.headline, f.place, ...f.details.flatMap(({ lines }) => lines)].join("\n"), search),
    );
    count.textContent = `${kept.length} of ${all.length}`;
    pager.show(kept);
  }

  filter();
  part("findings").append(bar(make("h2", {}, "Findings"), count, search, severity, rule), list, pager.more);
  if (report.findingsLeftOut > 0) {
    const more = counted(report.findingsLeftOut, "more finding");
    part("findings").append(note(`There is no room for ${more}; mpitrace check lists them all.`));
  }
}
