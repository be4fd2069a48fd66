// The timeline: what is in view, and how the mouse and the keyboard move it.

const axisHeight = 24;
const mostArrowsInView = 400;

/** @typedef {{row: Row, time: number, finding: Finding}} Flag */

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
    this.from = job.focus[0];
    this.to = job.focus[1];
    this.row = this.rows[0];
    /** @type {{lane: Lane, slice: Slice} | null} */
    this.selected = null;
    this.gutter = 16 + 6.2 * this.rows.reduce((most, row) => Math.max(most, row.label.length), 0);

    const last = this.rows[this.rows.length - 1];
    const whole = axisHeight + last.top + last.height;
    this.height = Math.min(whole, 520);
    const { canvas, paint } = picture(this.height, (pen) => this.draw(pen));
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
    this.listenToPointer();
    this.listenToKeys();
    this.reset();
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
    return [
      bar(
        make("h2", {}, "Timeline"),
        this.range,
        make("label", {}, this.showArrows, " Messages"),
        button("Zoom in", () => this.zoom(0.5)),
        button("Zoom out", () => this.zoom(2)),
        button("Reset", () => this.reset()),
      ),
      this.scroller,
      make("div", { class: "bar legend note" }, ...legend, this.arrowNote),
      this.readout,
      note(
        "Drag to pan; double-click, or Ctrl and the wheel, to zoom. Keys: + and − zoom, ← and → pan, " +
          "↑ and ↓ pick a row, N and P step through its calls, L finds the longest in view, 0 resets.",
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
    span = Math.max(Math.min(span, this.job.length), 20);
    this.from = clamp(from, 0, this.job.length - span);
    this.to = this.from + span;
    const [start, end] = [this.from, this.to].map((time) => momentText(time, span / 100));
    this.range.textContent = `${start} to ${end} (${durationText(span)})`;
    this.paint();
  }

  reset() {
    const [from, to] = this.job.focus;
    this.view(from - (to - from) / 50, (to - from) * 1.04);
  }

  /** @type {(factor: number, around?: number) => void} */
  zoom(factor, around = (this.from + this.to) / 2) {
    const span = Math.max((this.to - this.from) * factor, 20);
    this.view(around - ((around - this.from) * span) / (this.to - this.from), span);
  }

  /** @param {number} share */
  pan(share) {
    this.view(this.from + share * (this.to - this.from), this.to - this.from);
  }

  /** @type {(row: Row, lane?: Lane, slice?: Slice) => void} */
  select(row, lane, slice) {
    this.row = row;
    this.selected = lane && slice ? { lane, slice } : null;
    this.readout.textContent = slice ? describeSlice(row, slice).join(" · ") : row.label;
    const lowest = row.top + row.height - (this.height - axisHeight);
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, lowest, row.top);
    this.paint();
  }

  /** @param {Row} row */
  static callsOf(row) {
    return /** @type {Lane} */ (row.lanes.find(({ role }) => role === "calls"));
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const lane = Timeline.callsOf(this.row);
    const current = this.selected ? lane.slices.indexOf(this.selected.slice) : -1;
    const slice = lane.slices[current < 0 ? sliceFrom(lane.slices, this.from) : current + direction];
    if (!slice) return;
    const span = this.to - this.from;
    if (slice.end < this.from || slice.start > this.to) this.view(slice.start - span / 2, span);
    this.select(this.row, lane, slice);
  }

  selectLongest() {
    /** @type {{row: Row, lane: Lane, slice: Slice} | undefined} */
    let best;
    for (const row of this.rows) {
      const lane = Timeline.callsOf(row);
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
    const lane = Timeline.callsOf(row);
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
    this.readout.textContent = `${finding.rule}: ${siteText(finding.site)}, on rank ${rank} at ${when}`;
    part("timeline").scrollIntoView();
    this.canvas.focus({ preventScroll: true });
  }

  /**
   * What is under the pointer.
   * @param {MouseEvent} event
   * @returns {{lines: string[], row?: Row, lane?: Lane, slice?: Slice}}
   */
  find({ offsetX: x, offsetY }) {
    const y = offsetY - axisHeight + this.scroller.scrollTop;
    const row = this.rows.find(({ top, height }) => top <= y && y < top + height);
    if (!row || offsetY < axisHeight || x < this.gutter) return { lines: [] };
    const scale = this.scale();
    const flag = this.flags.find(
      (f) => f.row === row && y < row.top + 12 && Math.abs(scale.x(f.time) - x) < 6,
    );
    if (flag) return { lines: [flag.finding.rule, flag.finding.headline, flag.finding.place], row };
    const lane = row.lanes.find(({ top, height }) => top <= y && y <= top + height);
    const slice = [0, 2]
      .map((slack) => ({ slack, next: lane?.slices[sliceFrom(lane.slices, this.timeAt(x - slack))] }))
      .find(({ slack, next }) => next && next.start <= this.timeAt(x + slack))?.next;
    const arrow = this.arrowsInView.find((each) => distanceTo(each, scale, x, y) < 3);
    const lines = [...(slice ? describeSlice(row, slice) : []), ...(arrow ? describeArrow(arrow) : [])];
    return { lines, row, lane, slice };
  }

  listenToPointer() {
    const { canvas } = this;
    /** @type {{x: number, y: number, moved: boolean} | null} */
    let drag = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, y: event.clientY, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return showTooltip(event, this.find(event).lines);
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      if (!drag.moved && Math.hypot(dx, dy) < 3) return;
      hideTooltip();
      drag = { x: event.clientX, y: event.clientY, moved: true };
      this.scroller.scrollTop -= dy;
      this.pan(-dx / (canvas.clientWidth - this.gutter));
    };
    canvas.onpointerup = (event) => {
      const { row, lane, slice } = this.find(event);
      if (drag && !drag.moved && row) this.select(row, lane, slice);
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.ondblclick = (event) => this.zoom(event.shiftKey ? 4 : 0.25, this.timeAt(event.offsetX));
    canvas.onwheel = (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      // A plain wheel goes on scrolling the page, or the rows.
      if (!sideways && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      hideTooltip();
      if (sideways) this.pan(event.deltaX / canvas.clientWidth);
      else this.zoom(2 ** clamp(event.deltaY / 100, -1, 1), this.timeAt(event.offsetX));
    };
  }

  listenToKeys() {
    /** @param {number} by */
    const moveRow = (by) => () =>
      this.select(this.rows[clamp(this.rows.indexOf(this.row) + by, 0, this.rows.length - 1)]);
    /** @type {Record<string, () => void>} */
    const keys = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.reset(),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      ArrowUp: moveRow(-1),
      ArrowDown: moveRow(1),
      PageUp: moveRow(-20),
      PageDown: moveRow(20),
      n: () => this.step(1),
      p: () => this.step(-1),
      l: () => this.selectLongest(),
    };
    for (const letter of "npl") keys[letter.toUpperCase()] = keys[letter];
    operate(this.canvas, "Timeline; its keys are listed below it", keys);
  }

  /** @param {CanvasRenderingContext2D} pen */
  draw(pen) {
    const scale = this.scale();
    const top = this.scroller.scrollTop;
    const rows = this.rows.filter((row) => row.top + row.height > top && row.top < top + this.height);
    this.drawAxis(pen, scale);
    pen.beginPath();
    pen.rect(0, axisHeight, scale.right, this.height);
    pen.clip();
    pen.translate(0, axisHeight - top);

    const [text, tint, sunken] = ["text", "tint", "sunken"].map(colour);
    for (const row of rows) {
      const { top: y, height } = Timeline.callsOf(row);
      pen.fillStyle = tint;
      if (row === this.row && this.readout.textContent) pen.fillRect(0, y, scale.left - 4, height);
      pen.fillStyle = sunken;
      pen.fillRect(scale.left, y, scale.right, height);
      pen.fillStyle = text;
      pen.fillText(row.label, 4, row.middle + 0.5);
    }
    pen.beginPath();
    pen.rect(scale.left, top, scale.right, this.height);
    pen.clip();
    const fills = patterns(pen);
    for (const row of rows) row.lanes.forEach((lane) => drawLane(pen, lane, scale, fills));
    this.drawArrows(pen, scale, new Set(rows));
    this.drawMarks(pen, scale);
  }

  /** @type {(pen: CanvasRenderingContext2D, scale: Scale) => void} */
  drawAxis(pen, { from, to, left, right, x }) {
    const least = Math.max(1, ((to - from) * 120) / (right - left));
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    const [line, faint] = ["line", "faint"].map(colour);
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      const label = momentText(time, step);
      pen.fillStyle = line;
      pen.fillRect(Math.round(x(time)), 4, 1, this.height);
      pen.fillStyle = faint;
      if (x(time) + 4 + pen.measureText(label).width < right) pen.fillText(label, x(time) + 4, 11);
    }
  }

  /** @type {(pen: CanvasRenderingContext2D, scale: Scale, rows: Set<Row>) => void} */
  drawArrows(pen, scale, rows) {
    const inView = (this.showArrows.checked ? this.arrows : []).filter(
      ({ from, to, sent, received }) =>
        Math.max(sent, received) >= scale.from &&
        Math.min(sent, received) <= scale.to &&
        (rows.has(from) || rows.has(to)),
    );
    // More would hide the calls. Those that took longest are the ones to look at.
    const crowded = inView.length > mostArrowsInView;
    this.arrowsInView = crowded
      ? inView.sort((a, b) => b.received - b.sent - (a.received - a.sent)).slice(0, mostArrowsInView / 10)
      : inView;
    this.arrowNote.textContent = crowded
      ? `→ The ${this.arrowsInView.length} slowest of ${counted(inView.length, "arrow")}; zoom in for all`
      : `→ ${counted(inView.length, "message arrow")} in view`;
    // An outline in the page's colour sets an arrow off from whatever it crosses.
    for (const outline of [true, false]) {
      pen.strokeStyle = pen.fillStyle = colour(outline ? "card" : "text");
      pen.lineWidth = outline ? 2.5 : 1;
      pen.globalAlpha = outline ? 0.5 : 0.8;
      for (const arrow of this.arrowsInView) drawArrow(pen, arrow, scale);
    }
    pen.globalAlpha = 1;
  }

  /** @type {(pen: CanvasRenderingContext2D, scale: Scale) => void} */
  drawMarks(pen, { x, right }) {
    pen.lineWidth = 2;
    if (this.selected) {
      const { lane, slice } = this.selected;
      const left = Math.max(x(slice.start), 0);
      pen.strokeStyle = colour("text");
      if (x(slice.end) > 0 && left < right) {
        pen.strokeRect(left, lane.top, Math.min(x(slice.end), right + 2) - left, lane.height);
      }
    }
    pen.strokeStyle = colour("card");
    pen.fillStyle = colour("error");
    for (const { row, time } of this.flags) {
      pen.beginPath();
      pen.moveTo(x(time) - 6, row.top + 1);
      pen.lineTo(x(time) + 6, row.top + 1);
      pen.lineTo(x(time), row.top + 11);
      pen.closePath();
      pen.stroke();
      pen.fill();
    }
  }
}
