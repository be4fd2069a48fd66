// How the mouse, a finger and the keyboard move the timeline.

/**
 * What is under the pointer.
 * @param {Timeline} timeline
 * @param {PointerEvent} event
 * @returns {{lines: string[], row?: Row, lane?: Lane, slice?: Slice, arrow?: Arrow}}
 */
function pointedAt(timeline, { offsetX: x, offsetY, pointerType }) {
  const y = offsetY - axisHeight + timeline.scroller.scrollTop;
  const row = timeline.rows.find(({ top, height }) => top <= y && y < top + height);
  if (!row || offsetY < axisHeight || x < timeline.gutter) return { lines: [] };
  const scale = timeline.scale();
  const flag = timeline.flags.find(
    (f) => f.row === row && y < row.top + 12 && Math.abs(scale.x(f.time) - x) < 6,
  );
  if (flag) return { lines: [flag.finding.rule, flag.finding.headline, flag.finding.place], row };
  const lane = row.lanes.find(({ top, height }) => top <= y && y <= top + height);
  const stuck = timeline.stuck.get(row)?.slice;
  const slice =
    stuck && lane?.role === "calls" && timeline.timeAt(x) >= stuck.start
      ? stuck
      : [0, 2]
          .map((slack) => ({ slack, next: lane?.slices[sliceFrom(lane.slices, timeline.timeAt(x - slack))] }))
          .find(({ slack, next }) => next && next.start <= timeline.timeAt(x + slack))?.next;
  /** @param {Arrow} each */
  const distance = (each) => distanceTo(each, scale, x, y);
  const near = timeline.arrowsInView.filter((each) => distance(each) < (pointerType === "touch" ? 14 : 3));
  const [arrow] = near.sort((a, b) => distance(a) - distance(b));
  return { lines: timeline.describe(row, slice, arrow), row, lane, slice, arrow };
}

/** @param {Timeline} timeline */
function listenToPointer(timeline) {
  const { canvas } = timeline;
  /** @type {{x: number, y: number, moved: boolean} | null} */
  let drag = null;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, y: event.clientY, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag) return showTooltip(event, pointedAt(timeline, event).lines);
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.moved && Math.hypot(dx, dy) < 3) return;
    hideTooltip();
    drag = { x: event.clientX, y: event.clientY, moved: true };
    timeline.scroller.scrollTop -= dy;
    timeline.pan(-dx / (canvas.clientWidth - timeline.gutter));
  };
  canvas.onpointerup = (event) => {
    const { row, lane, slice, arrow } = pointedAt(timeline, event);
    if (drag && !drag.moved && row) timeline.select(row, lane, slice, arrow);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.ondblclick = (event) => timeline.zoom(event.shiftKey ? 4 : 0.25, timeline.timeAt(event.offsetX));
  canvas.onwheel = (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // A plain wheel goes on scrolling the page, or the rows.
    if (!sideways && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    hideTooltip();
    if (sideways) timeline.pan(event.deltaX / canvas.clientWidth);
    else timeline.zoom(2 ** clamp(event.deltaY / 100, -1, 1), timeline.timeAt(event.offsetX));
  };
}

/** @param {Timeline} timeline */
function listenToKeys(timeline) {
  /** @param {number} by */
  const moveRow = (by) => () =>
    timeline.select(
      timeline.rows[clamp(timeline.rows.indexOf(timeline.row) + by, 0, timeline.rows.length - 1)],
    );
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => timeline.zoom(0.5),
    "=": () => timeline.zoom(0.5),
    "-": () => timeline.zoom(2),
    0: () => timeline.reset(),
    ArrowLeft: () => timeline.pan(-0.2),
    ArrowRight: () => timeline.pan(0.2),
    ArrowUp: moveRow(-1),
    ArrowDown: moveRow(1),
    PageUp: moveRow(-20),
    PageDown: moveRow(20),
    n: () => timeline.step(1),
    p: () => timeline.step(-1),
    l: () => timeline.selectLongest(),
    m: () => timeline.stepMessage(1),
    b: () => timeline.stepMessage(-1),
    c: () => timeline.stepPath(),
  };
  for (const letter of "nplmbc") keys[letter.toUpperCase()] = keys[letter];
  operate(timeline.canvas, "Timeline; its keys are listed below it", keys);
}
