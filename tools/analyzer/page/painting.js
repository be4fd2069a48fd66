// Draws what the timeline has in view.

const mostArrowsInView = 400;

/** @type {(pen: CanvasRenderingContext2D, timeline: Timeline) => void} */
function drawTimeline(pen, timeline) {
  const scale = timeline.scale();
  const top = timeline.scroller.scrollTop;
  const rows = timeline.rows.filter((row) => row.top + row.height > top && row.top < top + timeline.height);
  drawAxis(pen, timeline, scale);
  pen.beginPath();
  pen.rect(0, axisHeight, scale.right, timeline.height);
  pen.clip();
  pen.translate(0, axisHeight - top);

  const [text, tint, sunken] = ["text", "tint", "sunken"].map(colour);
  for (const row of rows) {
    const { top: y, height } = callsOf(row);
    pen.fillStyle = tint;
    if (row === timeline.row && timeline.readout.textContent) pen.fillRect(0, y, scale.left - 4, height);
    pen.fillStyle = sunken;
    pen.fillRect(scale.left, y, scale.right, height);
    pen.fillStyle = text;
    pen.fillText(row.label, 4, row.middle + 0.5);
  }
  pen.beginPath();
  pen.rect(scale.left, top, scale.right, timeline.height);
  pen.clip();
  const fills = patterns(pen);
  for (const row of rows) row.lanes.forEach((lane) => drawLane(pen, lane, scale, fills));
  for (const row of rows) drawStuck(pen, row, timeline.stuck.get(row)?.slice, scale);
  if (timeline.showPath.checked) drawPath(pen, timeline.path, scale);
  drawArrows(pen, timeline, scale, new Set(rows));
  drawMarks(pen, timeline, scale);
}

/** @type {(pen: CanvasRenderingContext2D, timeline: Timeline, scale: Scale) => void} */
function drawAxis(pen, timeline, { from, to, left, right, x }) {
  const least = Math.max(1, ((to - from) * 120) / (right - left));
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const [line, faint] = ["line", "faint"].map(colour);
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    const label = momentText(time, step);
    pen.fillStyle = line;
    pen.fillRect(Math.round(x(time)), 4, 1, timeline.height);
    pen.fillStyle = faint;
    if (x(time) + 4 + pen.measureText(label).width < right) pen.fillText(label, x(time) + 4, 11);
  }
}

/** @type {(pen: CanvasRenderingContext2D, timeline: Timeline, scale: Scale, rows: Set<Row>) => void} */
function drawArrows(pen, timeline, scale, rows) {
  const inView = (timeline.showArrows.checked ? timeline.arrows : []).filter(
    ({ from, to, sent, received }) =>
      Math.max(sent, received) >= scale.from &&
      Math.min(sent, received) <= scale.to &&
      (rows.has(from) || rows.has(to)),
  );
  // More would hide the calls. Those that took longest are the ones to look at.
  const crowded = inView.length > mostArrowsInView;
  timeline.arrowsInView = crowded
    ? inView.sort((a, b) => b.received - b.sent - (a.received - a.sent)).slice(0, mostArrowsInView / 10)
    : inView;
  timeline.arrowNote.textContent = crowded
    ? `→ The ${timeline.arrowsInView.length} slowest of ${counted(inView.length, "arrow")}; zoom in for all`
    : `→ ${counted(inView.length, "message arrow")} in view`;
  // An outline in the page's colour sets an arrow off from whatever it crosses.
  for (const outline of [true, false]) {
    pen.strokeStyle = pen.fillStyle = colour(outline ? "card" : "text");
    pen.lineWidth = outline ? 2.5 : 1;
    pen.globalAlpha = outline ? 0.5 : 0.8;
    for (const arrow of timeline.arrowsInView) drawArrow(pen, arrow, scale);
  }
  pen.globalAlpha = 1;
  pen.strokeStyle = pen.fillStyle = colour("accent");
  pen.lineWidth = 3;
  if (timeline.arrow) drawArrow(pen, timeline.arrow, scale);
}

/** @type {(pen: CanvasRenderingContext2D, timeline: Timeline, scale: Scale) => void} */
function drawMarks(pen, timeline, { x, right }) {
  pen.lineWidth = 2;
  if (timeline.selected) {
    const { lane, slice } = timeline.selected;
    const left = Math.max(x(slice.start), 0);
    pen.strokeStyle = colour("text");
    if (x(slice.end) > 0 && left < right) {
      pen.strokeRect(left, lane.top, Math.min(x(slice.end), right + 2) - left, lane.height);
    }
  }
  pen.strokeStyle = colour("card");
  pen.fillStyle = colour("error");
  for (const { row, time } of timeline.flags) {
    pen.beginPath();
    pen.moveTo(x(time) - 6, row.top + 1);
    pen.lineTo(x(time) + 6, row.top + 1);
    pen.lineTo(x(time), row.top + 11);
    pen.closePath();
    pen.stroke();
    pen.fill();
  }
}
