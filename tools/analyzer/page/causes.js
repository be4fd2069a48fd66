// Why the job is slow: its causes, and the critical path on the timeline.

/** @typedef {{rank: number, row: Row, from: number, to: number}} Leg */

/** @type {(job: Job, timeline: Timeline) => HTMLElement[]} */
function causesView({ causes }, timeline) {
  const cards = causes.map(({ text, fix, source, example }) => {
    const words = make("div", {}, make("b", {}, text), make("p", {}, `Fix: ${fix}`));
    if (example) {
      const show = () => {
        address.visit("timeline");
        timeline.showSpan(example);
      };
      words.append(make("p", {}, button("Show an example", show)));
    }
    return make("article", { class: "cause" }, words, ...sourceView(source));
  });
  return cards.length > 0 ? [bar(make("h2", {}, "Why it is slow")), ...cards] : [];
}

/**
 * Leaves out the legs of ranks that have no row.
 * @type {(packed: string, rows: Row[]) => Leg[]}
 */
function unpackPath(packed, rows) {
  return unpackRecords(packed, 3).flatMap(([rank, from, to]) => {
    // A rank's own row comes before any that it shares.
    const row = rows.find(({ first, last }) => first <= rank && rank <= last);
    return row ? [{ rank, row, from, to }] : [];
  });
}

/** @type {(pen: CanvasRenderingContext2D, legs: Leg[], scale: Scale) => void} */
function drawPath(pen, legs, { from, to, x, left, right }) {
  const inView = legs.filter((leg) => leg.to >= from && leg.from <= to);
  /** @param {Leg} leg */
  const level = ({ row }) => callsOf(row).top + callsOf(row).height - 1;
  pen.fillStyle = colour("path");
  inView.forEach((leg, index) => {
    const [start, end] = [Math.max(x(leg.from), left), Math.min(x(leg.to), right)];
    pen.fillRect(start, level(leg) - 2, Math.max(end - start, 1), 4);
    const next = inView[index + 1];
    // So many steps from row to row would hide the calls.
    if (next?.from === leg.to && inView.length < (right - left) / 8)
      pen.fillRect(end - 1, Math.min(level(leg), level(next)), 2, Math.abs(level(next) - level(leg)));
  });
}
