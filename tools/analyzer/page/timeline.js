// The timeline: what is in view and selected, and the moves that change that.

const axisHeight = 24;

/** @typedef {{row: Row, time: number, finding: Finding}} Flag */

/** @param {{rank: number, from: number, to: number}} span */
const spanText = ({ rank, from, to }) =>
  `rank ${rank}, ${durationText(to - from)} from ${momentText(from, (to - from) / 10)}`;

class Timeline {
  /**
   * @param {Job} job
   * @param {number} jobIndex
   */
  constructor(job, jobIndex) {
    this.job = job;
    this.rows = layOutRows(job.timeline.rows);
    this.arrows = unpackArrows(job.timeline.arrows, this.rows);
    /** @type {Arrow[]} */
    this.arrowsInView = [];
    /** @type {Flag[]} */
    this.flags = report.findings.flatMap((finding) =>
      finding.examples
        .filter((example) => example.job === jobIndex)
        .map(({ rank, thread, time }) => ({ row: this.rowOf(rank, thread), time, finding })),
    );
    this.path = unpackPath(job.path.legs, this.rows);
    this.stuck = stuckCalls(job, this.rows);
    // The trace does not say how long a call that never returned went on, so it gets some room of its own.
    const room = this.stuck.size > 0 ? (job.length - job.focus[0]) / 3 + 1000 : 0;
    this.length = job.length + room;
    this.focus = [job.focus[0], room > 0 ? this.length : job.focus[1]];
    this.from = this.focus[0];
    this.to = this.focus[1];
    this.row = this.rows[0];
    /** @type {{lane: Lane, slice: Slice} | null} */
    this.selected = null;
    /** @type {Arrow | null} */
    this.arrow = null;
    /** @type {Leg | null} */
    this.leg = null;
    this.gutter = 16 + 6.2 * this.rows.reduce((most, row) => Math.max(most, row.label.length), 0);

    const last = this.rows[this.rows.length - 1];
    const whole = axisHeight + last.top + last.height;
    this.height = Math.min(whole, 520);
    const { canvas, paint } = picture(this.height, (pen) => drawTimeline(pen, this));
    this.canvas = canvas;
    this.paint = paint;
    this.scroller = make("div", { class: "rows" }, make("div", { style: `height: ${whole}px` }, canvas));
    this.scroller.style.height = `${this.height}px`;
    this.scroller.onscroll = paint;
    this.range = make("span", { class: "note", id: "in-view" });
    this.readout = readout();
    this.arrowNote = make("span");
    this.showArrows = make("input", { type: "checkbox", checked: "" });
    this.showArrows.onchange = paint;
    this.showPath = make("input", { type: "checkbox", checked: "" });
    this.showPath.onchange = paint;
    listenToPointer(this);
    listenToKeys(this);
    this.reset();
  }

  /** Puts what is in view and selected into the address. */
  remember() {
    const { selected, arrow, row } = this;
    const chosen = Boolean(this.readout.textContent);
    address.set({
      from: this.from.toFixed(0),
      to: this.to.toFixed(0),
      row: chosen ? String(this.rows.indexOf(row)) : "",
      lane: selected ? String(row.lanes.indexOf(selected.lane)) : "",
      call: selected ? String(selected.lane.slices.indexOf(selected.slice)) : "",
      message: arrow ? String(this.arrows.indexOf(arrow)) : "",
    });
  }

  restore() {
    const [from, to, row, lane, call, message] = ["from", "to", "row", "lane", "call", "message"].map(
      (key) => address.number(key) ?? -1,
    );
    if (from >= 0 && to > from) this.view(from, to - from);
    else this.reset();
    const inLane = this.rows[row]?.lanes[lane];
    this.select(this.rows[row] ?? this.rows[0], inLane, inLane?.slices[call], this.arrows[message]);
    if (!this.rows[row]) this.readout.textContent = "";
    this.paint();
  }

  elements() {
    const used = new Set(
      this.rows.flatMap((r) => r.lanes.flatMap((l) => l.slices.map((s) => lookOfSite[s.site]))),
    );
    const legend = looks.flatMap(({ name }, index) => {
      if (!used.has(index)) return [];
      const swatch = picture(13, (pen, width) => {
        pen.fillStyle = patterns(pen)[index];
        pen.fillRect(0, 0, width, 13);
      });
      return [make("span", {}, swatch.canvas, name)];
    });
    if (this.flags.length > 0) legend.push(make("span", {}, "▼ Finding"));
    const hasPath = this.path.length > 0;
    const pathText = this.job.path.coarse ? "Critical path, with short legs joined" : "Critical path";
    if (hasPath) legend.push(make("span", { class: "path" }, pathText));
    return [
      bar(
        make("h2", {}, "Timeline"),
        this.range,
        make("label", {}, this.showArrows, " Messages"),
        ...(hasPath ? [make("label", {}, this.showPath, " Critical path")] : []),
        button("Zoom in", () => this.zoom(0.5)),
        button("Zoom out", () => this.zoom(2)),
        button("Reset", () => this.reset()),
      ),
      this.scroller,
      make("div", { class: "bar legend note" }, ...legend, this.arrowNote),
      this.readout,
      note(
        "Click or tap a call or a message to read it. Drag to pan; double-click, or Ctrl and the wheel, to zoom. Keys: + and − zoom, ← and → pan, " +
          "↑ and ↓ pick a row, N and P step through its calls, M and B through its messages, " +
          "C follows the critical path, L finds the longest in view, 0 resets.",
      ),
      ...this.job.timeline.notes.map(note),
    ];
  }

  /** @type {(rank: number, thread: number) => Row} */
  rowOf(rank, thread) {
    const holding = this.rows.filter(({ first, last }) => first <= rank && rank <= last);
    const own = holding.filter(({ first, last }) => first === last);
    return own.find((row) => row.thread === thread) ?? own[0] ?? holding[0] ?? this.rows[0];
  }

  /** @returns {Scale} */
  scale() {
    const { from, to, gutter: left } = this;
    const right = Math.max(this.canvas.clientWidth, left + 1);
    return { left, right, from, to, x: (time) => left + ((time - from) * (right - left)) / (to - from) };
  }

  /** @param {number} x */
  timeAt(x) {
    const { left, right, from, to } = this.scale();
    return from + ((x - left) * (to - from)) / (right - left);
  }

  /** @type {(from: number, span: number) => void} */
  view(from, span) {
    span = Math.max(Math.min(span, this.length), 20);
    this.from = clamp(from, 0, this.length - span);
    this.to = this.from + span;
    const [start, end] = [this.from, this.to].map((time) => momentText(time, span / 100));
    this.range.textContent = `${start} to ${end} (${durationText(span)})`;
    this.remember();
    this.paint();
  }

  reset() {
    const [from, to] = this.focus;
    this.view(from - (to - from) / 50, (to - from) * 1.04);
  }

  /** The middle of the selection if that is in view, else of the view. */
  centre() {
    const [start, end] = this.arrow
      ? [this.arrow.sent, this.arrow.received]
      : [this.selected?.slice.start ?? -1, this.selected?.slice.end ?? -1];
    const [from, to] = [Math.max(start, this.from), Math.min(end, this.to)];
    return from <= to ? (from + to) / 2 : (this.from + this.to) / 2;
  }

  /** @type {(factor: number, around?: number) => void} */
  zoom(factor, around = this.centre()) {
    const span = Math.max((this.to - this.from) * factor, 20);
    this.view(around - ((around - this.from) * span) / (this.to - this.from), span);
  }

  /** @param {number} share */
  pan(share) {
    this.view(this.from + share * (this.to - this.from), this.to - this.from);
  }

  /** @type {(row: Row, slice?: Slice, arrow?: Arrow) => string[]} */
  describe(row, slice, arrow) {
    const stuck = this.stuck.get(row);
    const call = stuck && stuck.slice === slice ? stuck.lines : slice ? describeSlice(row, slice) : [];
    return [...call, ...(arrow ? describeArrow(arrow) : [])];
  }

  /** @type {(row: Row, lane?: Lane, slice?: Slice, arrow?: Arrow) => void} */
  select(row, lane, slice, arrow) {
    this.row = row;
    this.selected = lane && slice ? { lane, slice } : null;
    this.arrow = arrow ?? null;
    this.leg = null;
    this.readout.textContent = this.describe(row, slice, arrow).join(" · ") || row.label;
    this.remember();
    const lowest = row.top + row.height - (this.height - axisHeight);
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, lowest, row.top);
    this.paint();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const lane = callsOf(this.row);
    const current = this.selected ? lane.slices.indexOf(this.selected.slice) : -1;
    const slice = lane.slices[current < 0 ? sliceFrom(lane.slices, this.from) : current + direction];
    if (!slice) return;
    const span = this.to - this.from;
    if (slice.end < this.from || slice.start > this.to) this.view(slice.start - span / 2, span);
    this.select(this.row, lane, slice);
  }

  /** Goes through the row's messages in the order of their ends there. @param {1 | -1} direction */
  stepMessage(direction) {
    /** @param {Arrow} arrow */
    const time = (arrow) => (arrow.to === this.row ? arrow.received : arrow.sent);
    const own = this.arrows
      .filter(({ from, to }) => from === this.row || to === this.row)
      .sort((a, b) => time(a) - time(b));
    const start = this.selected?.slice.start ?? this.from;
    const arrow = this.arrow
      ? own[own.indexOf(this.arrow) + direction]
      : own.find((each) => time(each) >= start);
    if (!arrow) return;
    const span = this.to - this.from;
    if (time(arrow) < this.from || time(arrow) > this.to) this.view(time(arrow) - span / 2, span);
    this.select(this.row, undefined, undefined, arrow);
  }

  /** Goes to the next leg of the critical path, or to the first in view. */
  stepPath() {
    const leg = this.leg
      ? this.path[this.path.indexOf(this.leg) + 1]
      : this.path.find(({ to }) => to > this.from);
    if (!leg) return;
    const span = this.to - this.from;
    if (leg.to < this.from || leg.from > this.to) this.view(leg.from - span / 2, span);
    this.select(leg.row);
    this.leg = leg;
    this.readout.textContent = `Critical path · ${spanText(leg)}`;
  }

  /** @param {{rank: number, from: number, to: number}} span */
  showSpan(span) {
    const length = Math.max(span.to - span.from, 200);
    this.view(span.from - length, 3 * length);
    this.select(this.rowOf(span.rank, 0));
    this.present(spanText(span));
  }

  /**
   * A side has no time of its own, so this takes its site's call that is nearest to the finding.
   * @type {(side: Side, example?: Example) => void}
   */
  jumpToSide({ text, site }, example) {
    const time = example?.time ?? this.job.length;
    const named = Number(text.match(/\branks? (\d+)/)?.[1] ?? -1);
    const calls = this.rows
      .filter(({ first, last }) => first === last)
      .flatMap((row) =>
        callsOf(row).slices.flatMap((slice) => (slice.site === site ? [{ row, slice }] : [])),
      );
    const onNamed = calls.filter(({ row }) => row.first === named);
    /** @param {{slice: Slice}} call */
    const distance = ({ slice }) => Math.max(slice.start - time, time - slice.end, 0);
    const [nearest] = (named >= 0 ? onNamed : calls).sort((a, b) => distance(a) - distance(b));
    if (!nearest) return this.present(`The timeline does not show that call: ${siteText(site)}`);
    const { row, slice } = nearest;
    const [from, to] = [
      Math.min(slice.start, example?.time ?? Infinity),
      Math.max(slice.end, example?.time ?? 0),
    ];
    const length = Math.max(to - from, 200);
    this.view(from - length / 2, 2 * length);
    this.select(row, callsOf(row), slice);
    this.present(this.describe(row, slice).join(" · "));
  }

  /** Brings the timeline before the user's eyes and keys. @param {string} text */
  present(text) {
    this.readout.textContent = text;
    part("timeline").scrollIntoView();
    this.canvas.focus({ preventScroll: true });
  }

  selectLongest() {
    /** @type {{row: Row, lane: Lane, slice: Slice} | undefined} */
    let best;
    for (const row of this.rows) {
      const lane = callsOf(row);
      for (const slice of lane.slices) {
        const inView = slice.start >= this.from && slice.end <= this.to;
        if (inView && slice.longest > (best?.slice.longest ?? -1)) best = { row, lane, slice };
      }
    }
    if (best) this.approach(best.row, best.lane, best.slice, 3);
  }

  /** @type {(row: Row, lane: Lane, slice: Slice, widths: number) => void} */
  approach(row, lane, slice, widths) {
    const span = Math.max(widths * (slice.end - slice.start), 200);
    this.view((slice.start + slice.end - span) / 2, span);
    this.select(row, lane, slice);
  }

  /** @type {(finding: Finding, example: Example) => void} */
  jumpTo(finding, { rank, thread, time }) {
    const row = this.rowOf(rank, thread);
    const lane = callsOf(row);
    // A handle's time is that of its call's start or end, which a neighbour may share.
    const first = sliceFrom(lane.slices, time - 2);
    const near = lane.slices.slice(first, first + 3).filter(({ start }) => start <= time + 2);
    const slice = near.find(({ site }) => site === finding.site) ?? near[0];
    if (slice) {
      this.approach(row, lane, slice, 8);
    } else {
      const span = (this.job.focus[1] - this.job.focus[0]) / 100;
      this.view(time - span / 2, span);
      this.select(row);
    }
    const when = momentText(time, (this.to - this.from) / 100);
    this.present(`${finding.rule}: ${siteText(finding.site)}, on rank ${rank} at ${when}`);
  }
}
