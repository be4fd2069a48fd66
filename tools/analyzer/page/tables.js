// Tables that can be sorted and filtered.

/** @param {Unit} unit */
const isText = (unit) => unit === "text" || unit === "site";

/** @param {Table} table */
function tableView(table) {
  const { columns } = table;
  let sortedBy = table.sortedBy;
  /** @param {number} column */
  const risesAtFirst = (column) => ["text", "site", "rank", "size"].includes(columns[column].unit);
  let rising = risesAtFirst(sortedBy);
  /** The column with bars: the one sorted by, if that is an amount. */
  let weighed = 0;
  let largest = 0;

  /** @type {(value: string | number | null, column: number) => HTMLElement} */
  function cell(value, column) {
    const { unit } = columns[column];
    if (unit === "site" && typeof value === "number") {
      const { call, place } = report.sites[value];
      return make("td", { class: "text" }, call, " ", make("span", { class: "note" }, place));
    }
    const element = make("td", isText(unit) ? { class: "text" } : {}, valueText(value, unit));
    if (column === weighed && largest > 0) {
      element.className = "weighed";
      element.style.setProperty("--weight", `${(100 * Number(value)) / largest}%`);
    }
    return element;
  }

  const body = make("tbody");
  const pager = new Pager(body, 12, (/** @type {Table["rows"][0]} */ row) =>
    make("tr", {}, ...row.map(cell)),
  );
  const search = searchBox(`Filter ${table.title.toLowerCase()}`, update);
  const headers = columns.map(({ name, unit }, column) => {
    const sort = () => {
      rising = column === sortedBy ? !rising : risesAtFirst(column);
      sortedBy = column;
      update();
    };
    return make("th", { scope: "col", class: isText(unit) ? "text" : "" }, button(name, sort));
  });

  function update() {
    const { unit } = columns[sortedBy];
    /** @param {Table["rows"][0]} row */
    const key = (row) => (isText(unit) ? valueText(row[sortedBy], unit) : (row[sortedBy] ?? -1));
    const rows = table.rows
      .filter(
        (row) => !search.value || matches(row.map((v, i) => valueText(v, columns[i].unit)).join(" "), search),
      )
      .sort((a, b) => (rising ? 1 : -1) * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
    weighed = risesAtFirst(sortedBy) ? columns.findIndex((_, column) => !risesAtFirst(column)) : sortedBy;
    largest = rows.reduce((most, row) => Math.max(most, Number(row[weighed])), 0);
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[sortedBy].setAttribute("aria-sort", rising ? "ascending" : "descending");
    pager.show(rows);
  }

  update();
  search.hidden = table.rows.length < 5;
  const grid = make(
    "table",
    { "aria-label": table.title },
    make("thead", {}, make("tr", {}, ...headers)),
    body,
  );
  return make(
    "div",
    { class: "table" },
    bar(make("h3", {}, table.title), search),
    make("div", { class: "scroll" }, grid),
    note(table.note),
    pager.more,
  );
}
