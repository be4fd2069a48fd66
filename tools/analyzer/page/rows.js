// The timeline's rows, unpacked, and how their calls are drawn.

/**
 * One call, or a block of `calls` that took `inside` together and of which `site` made the longest.
 * @typedef {{start: number, end: number, site: number, calls: number, inside: number, longest: number}} Slice
 * @typedef {{role: string, slices: Slice[], top: number, height: number}} Lane
 * @typedef {{first: number, last: number, thread: number, label: string, lanes: Lane[], top: number,
 *            height: number, middle: number}} Row
 * @typedef {{from: Row, to: Row, sent: number, received: number, bytes: number, tag: number}} Arrow
 * @typedef {{left: number, right: number, from: number, to: number, x: (time: number) => number}} Scale
 */

/** `strokes` are the lines of an 8 by 8 tile. */
const looks = [
  { name: "Point to point", families: ["p2p"], fill: "#56b4e9", strokes: [] },
  { name: "Wait and test", families: ["request"], fill: "#e69f00", strokes: [[0, 8, 8, 0]] },
  { name: "Collective", families: ["collective"], fill: "#cc79a7", strokes: [[0, 0, 8, 8]] },
  {
    name: "Handles",
    families: ["group", "op", "comm", "datatype"],
    fill: "#2bb58e",
    strokes: [[0, 4.5, 8, 4.5]],
  },
  {
    name: "One-sided and I/O",
    families: ["rma", "io"],
    fill: "#e3d53a",
    strokes: [
      [0, 8, 8, 0],
      [0, 0, 8, 8],
    ],
  },
  { name: "Other MPI", families: ["other"], fill: "#a3adba", strokes: [[3, 4, 5, 4]] },
  {
    name: "Regions and callbacks",
    families: ["region", "checkpoint", "callback", "frame"],
    fill: "#cbc3e8",
    strokes: [[4.5, 0, 4.5, 2]],
  },
];
const lookOfSite = report.sites.map(({ family }) =>
  looks.findIndex((look) => look.families.includes(family)),
);

/** @param {CanvasRenderingContext2D} pen */
function patterns(pen) {
  return looks.map(({ fill, strokes }) => {
    const tile = make("canvas", { width: "8", height: "8" });
    const ink = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    ink.fillStyle = fill;
    ink.fillRect(0, 0, 8, 8);
    ink.strokeStyle = "#00000038";
    for (const [x, y, toX, toY] of strokes) {
      ink.moveTo(x, y);
      ink.lineTo(toX, toY);
    }
    ink.stroke();
    return pen.createPattern(tile, "repeat") ?? fill;
  });
}

/** @param {string} packed */
function unpackSlices(packed) {
  const numbers = unpack(packed);
  /** @type {Slice[]} */
  const slices = [];
  for (let i = 0, end = 0; i < numbers.length;) {
    const start = end + numbers[i++];
    end = start + numbers[i++];
    const site = numbers[i++];
    const calls = numbers[i++];
    // 0 stands for one call that fills the slice.
    const inside = calls === 0 ? end - start : numbers[i++];
    const longest = calls === 0 ? inside : numbers[i++];
    slices.push({ start, end, site, calls: calls || 1, inside, longest });
  }
  return slices;
}

/** @param {PackedRow[]} packed */
function layOutRows(packed) {
  const callsHeight = clamp(Math.floor(420 / packed.length) - 4, 11, 30);
  const gap = callsHeight > 20 ? 14 : 3;
  let top = 0;
  return packed.map(({ first, last, thread, lanes }) => {
    const label = ranksText(first, last) + (thread > 0 ? ` thread ${thread}` : "");
    /** @type {Row} */
    const row = { first, last, thread, label, lanes: [], top, height: 0, middle: 0 };
    top += Math.floor(gap / 2);
    for (const { role, slices } of lanes) {
      const height = role === "calls" ? callsHeight : Math.min(callsHeight, 14);
      if (role === "calls") row.middle = top + height / 2;
      row.lanes.push({ role, slices: unpackSlices(slices), top, height });
      top += height + 1;
    }
    top += Math.ceil(gap / 2);
    row.height = top - row.top;
    return row;
  });
}

/** @type {(packed: string, rows: Row[]) => Arrow[]} */
function unpackArrows(packed, rows) {
  return unpackRecords(packed, 6).map(([from, to, sent, received, bytes, tag]) => {
    return { from: rows[from], to: rows[to], sent, received, bytes, tag };
  });
}

/**
 * The index of the first slice that ends at or after `time`.
 * @type {(slices: Slice[], time: number) => number}
 */
function sliceFrom(slices, time) {
  let [low, high] = [0, slices.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (slices[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A call that is wide enough is a box. The others add up, in each column of pixels, to a bar as high as their
 * share of that time.
 * @type {(pen: CanvasRenderingContext2D, lane: Lane, scale: Scale, fills: (CanvasPattern | string)[]) => void}
 */
function drawLane(pen, { slices, top, height }, scale, fills) {
  const width = Math.ceil(scale.right) + 1;
  const shares = new Float32Array(width);
  const strongest = new Float32Array(width).fill(-1);
  const look = new Uint8Array(width);
  for (let i = sliceFrom(slices, scale.from); i < slices.length && slices[i].start <= scale.to; ++i) {
    const { start, end, site, calls, inside } = slices[i];
    const left = Math.max(scale.x(start), scale.left);
    const right = Math.min(scale.x(end), scale.right);
    const share = end > start ? inside / (end - start) : 1;
    if (right - left >= 3) {
      const tall = Math.max(2, share * height);
      pen.fillStyle = fills[lookOfSite[site]];
      pen.fillRect(left, top + height - tall, right - left - (right - left > 6 ? 1 : 0), tall);
      const { call } = report.sites[site];
      if (calls === 1 && share === 1 && right - left > 30 && pen.measureText(call).width < right - left - 8) {
        pen.fillStyle = "#000000";
        pen.fillText(call, left + 4, top + height / 2 + 0.5);
      }
      continue;
    }
    for (let x = Math.floor(left); x <= right; ++x) {
      const covered = share * (Math.min(right, x + 1) - Math.max(left, x));
      shares[x] += covered;
      if (covered <= strongest[x]) continue;
      strongest[x] = covered;
      look[x] = lookOfSite[site];
    }
  }
  for (let x = 0; x < width; ++x) {
    if (strongest[x] < 0) continue;
    const tall = clamp(shares[x] * height, 3, height);
    pen.fillStyle = looks[look[x]].fill;
    pen.fillRect(x, top + height - tall, 1, tall);
  }
}

/** @param {Row} row */
const callsOf = (row) => /** @type {Lane} */ (row.lanes.find(({ role }) => role === "calls"));

/**
 * The call that each row's thread never returned from, with the words for it.
 * @type {(job: Job, rows: Row[]) => Map<Row, {slice: Slice, lines: string[]}>}
 */
function stuckCalls(job, rows) {
  const calls = new Map();
  for (const { ranks, thread, site, subject, ending } of job.stuck) {
    const ranges = unpackRecords(ranks, 2);
    for (const row of rows.filter((each) => each.thread === thread && each.first === each.last)) {
      const slice = callsOf(row).slices.at(-1);
      const among = ranges.some(([first, last]) => first <= row.first && row.first <= last);
      // A window of time may end before that call.
      if (!among || slice?.site !== site) continue;
      const { call, place } = report.sites[site];
      calls.set(row, {
        slice,
        lines: [`${call} never returned`, place, subject, `${row.label}: ${ending}`].filter(Boolean),
      });
    }
  }
  return calls;
}

/** @type {(pen: CanvasRenderingContext2D, row: Row, slice: Slice | undefined, scale: Scale) => void} */
function drawStuck(pen, row, slice, scale) {
  if (!slice || slice.start > scale.to) return;
  const { top, height } = callsOf(row);
  const left = Math.max(scale.x(slice.start), scale.left);
  pen.fillStyle = colour("error");
  pen.fillRect(left, top, scale.right - left, height);
  pen.fillStyle = colour("card");
  pen.fillText(`${report.sites[slice.site].call} never returned`, left + 4, top + height / 2 + 0.5);
}

/** @type {(pen: CanvasRenderingContext2D, arrow: Arrow, scale: Scale) => void} */
function drawArrow(pen, { from, to, sent, received }, scale) {
  const [x, y, toX, toY] = [scale.x(sent), from.middle, scale.x(received), to.middle];
  const angle = Math.atan2(toY - y, toX - x);
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(toX, toY);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(toX, toY);
  for (const side of [-0.4, 0.4])
    pen.lineTo(toX - 7 * Math.cos(angle + side), toY - 7 * Math.sin(angle + side));
  pen.fill();
}

/** @type {(arrow: Arrow, scale: Scale, x: number, y: number) => number} */
function distanceTo({ from, to, sent, received }, scale, x, y) {
  const [dx, dy] = [scale.x(received) - scale.x(sent), to.middle - from.middle];
  const [px, py] = [x - scale.x(sent), y - from.middle];
  const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.hypot(px - along * dx, py - along * dy);
}

/** @type {(row: Row, slice: Slice) => string[]} */
function describeSlice(row, { start, end, site, calls, inside, longest }) {
  const when = `${row.label}, ${durationText(end - start)} from ${momentText(start, (end - start) / 10)}`;
  if (calls === 1 && row.first === row.last) {
    return [report.sites[site].call, report.sites[site].place, when].filter(Boolean);
  }
  const share = valueText(end > start ? inside / (end - start) : 1, "share");
  const most = longest > 0 ? `longest: ${durationText(longest)} in ${siteText(site)}` : siteText(site);
  return [`${counted(calls, "call")}, ${share} of this time`, most, when];
}

/** @param {Arrow} arrow */
function describeArrow({ from, to, sent, received, bytes, tag }) {
  return [
    `Message of ${bytes < 2 ** 63 ? bytesText(bytes) : "unknown length"}, tag ${tag}`,
    `${from.label} to ${to.label}`,
    `received ${durationText(Math.abs(received - sent))} ${received < sent ? "before" : "after"} it was sent`,
  ];
}
