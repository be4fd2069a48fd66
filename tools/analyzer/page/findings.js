// The list of findings, with its filters.

const firstFindings = report.findings.filter(({ first }, index) => first === index).slice(0, 3);

/** Names the first frame that sets it apart from the first finding at its line. @param {Finding} finding */
function sameLineText(finding) {
  const [own, first] = [finding, report.findings[finding.first]].map(
    ({ details }) => details.find(({ label }) => label === "stack")?.lines ?? [],
  );
  const frame = own.find((line) => !first.includes(line));
  return frame ? `at the same line, with ${frame}` : "at the same line";
}

/** All that its card shows. @param {Finding} finding */
function findingText({ severity, rule, headline, place, source, sides, details }) {
  const rest = [
    ...sides.flatMap((side) => [side.text, siteText(side.site), ...side.source.map(({ text }) => text)]),
    ...source.map(({ text }) => text),
    ...details.flatMap(({ label, lines }) => [label, ...lines]),
  ];
  return [`${severity}: ${rule}`, headline, place, ...rest].join("\n");
}

/** @typedef {(finding: Finding, side?: Side) => void} Jump */

/** @type {(finding: Finding, side: Side, jump: Jump) => HTMLElement} */
function sideView(finding, side, jump) {
  const where = siteText(side.site);
  const link = finding.job === null ? make("code", {}, where) : button(where, () => jump(finding, side));
  if (finding.job !== null) link.title = "Show this call in the timeline";
  return make("div", { class: "side" }, make("p", {}, `${side.text}: `, link), ...sourceView(side.source));
}

/** @type {(finding: Finding, jump: Jump) => HTMLElement} */
function findingBody(finding, jump) {
  const details = finding.details.flatMap(({ label, lines }) => {
    const text = lines.join("\n");
    return [make("dt", {}, label), make("dd", {}, label === "stack" ? make("code", {}, text) : text)];
  });
  const body = make("div", { class: "body" }, make("dl", {}, ...details));
  const calls = [
    ...sourceView(finding.source),
    ...finding.sides.map((side) => sideView(finding, side, jump)),
  ];
  if (calls.length > 0) body.prepend(make("div", {}, ...calls));
  return body;
}

/** @type {(finding: Finding, follows: boolean, jump: Jump) => HTMLElement} */
function findingCard(finding, follows, jump) {
  const summary = make(
    "summary",
    {},
    make("span", { class: "badge" }, `${finding.severity}: ${finding.rule}`),
    make("span", {}, finding.headline),
    make("code", {}, follows ? sameLineText(finding) : finding.place),
  );
  const details = make("details", {}, summary, findingBody(finding, jump));
  details.open = !follows && firstFindings.includes(finding);
  const card = make("article", { class: `finding ${finding.severity}` }, details);
  card.classList.toggle("follows", follows);
  if (finding.examples.length > 0) card.append(button("Show in timeline", () => jump(finding)));
  return card;
}

/**
 * Returns what sets the filters from the address.
 * @param {Jump} jump
 */
function showFindings(jump) {
  const all = report.findings;
  if (all.length === 0) return () => {};
  const list = make("div");
  const count = make("span", { class: "note", role: "status" });
  const pager = new Pager(list, 25, (/** @type {[Finding, boolean]} */ [finding, follows]) =>
    findingCard(finding, follows, jump),
  );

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
        matches(findingText(f), search),
    );
    count.textContent = `${kept.length} of ${all.length}`;
    pager.show(kept.map((f, i) => [f, kept[i - 1]?.first === f.first]));
    address.set({ find: search.value, severity: severity.value, rule: rule.value });
  }

  part("findings").append(bar(make("h2", {}, "Findings"), count, search, severity, rule), list, pager.more);
  if (report.findingsLeftOut > 0) {
    const more = counted(report.findingsLeftOut, "more finding");
    part("findings").append(note(`There is no room for ${more}; mpitrace check lists them all.`));
  }
  return () => {
    const before = [search.value, severity.value, rule.value].join();
    [search.value, severity.value, rule.value] = ["find", "severity", "rule"].map(address.get);
    // Filtering again would close the cards that the user has opened.
    if (!count.textContent || before !== [search.value, severity.value, rule.value].join()) filter();
  };
}
