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
function findingText({ severity, rule, headline, place, source, details }) {
  const rest = [
    ...source.map(({ text }) => text),
    ...details.flatMap(({ label, lines }) => [label, ...lines]),
  ];
  return [`${severity}: ${rule}`, headline, place, ...rest].join("\n");
}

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

/** @type {(finding: Finding, follows: boolean, jump: (finding: Finding) => void) => HTMLElement} */
function findingCard(finding, follows, jump) {
  const summary = make(
    "summary",
    {},
    make("span", { class: "badge" }, `${finding.severity}: ${finding.rule}`),
    make("span", {}, finding.headline),
    make("code", {}, follows ? sameLineText(finding) : finding.place),
  );
  const details = make("details", {}, summary, findingBody(finding));
  details.open = !follows && firstFindings.includes(finding);
  const card = make("article", { class: `finding ${finding.severity}` }, details);
  card.classList.toggle("follows", follows);
  if (finding.examples.length > 0) card.append(button("Show in timeline", () => jump(finding)));
  return card;
}

/**
 * Returns what sets the filters from the address.
 * @param {(finding: Finding) => void} jump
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
