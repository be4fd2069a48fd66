// Who sent how much to whom, as a heat map.

/**
 * One hue, which stands out more from the page as it rises, so that it reads in grey too.
 * @param {number} share
 */
function heat(share) {
  const dark = document.documentElement.dataset.theme === "dark";
  return `hsl(205 75% ${dark ? 26 + 56 * share : 84 - 62 * share}%)`;
}

/** @param {Job} job */
function matrixView(job) {
  const { size, ranksPerCell } = job.matrix;
  const cells = new Map(
    unpackRecords(job.matrix.cells, 3).map(([index, messages, bytes]) => [index, { messages, bytes }]),
  );
  const heading = make("h2", {}, "Communication");
  if (cells.size === 0) return [bar(heading), note("No point-to-point message was sent.")];

  const [left, top, height] = [56, 36, 400];
  const side = () => clamp(canvas.clientWidth - left - 90, 1, height - top - 4) / size;
  let cursor = -1;
  const { canvas, paint } = picture(height, (pen) => {
    const key = measure.value === "bytes" ? "bytes" : "messages";
    /** @param {number} value */
    const text = (value) => (key === "bytes" ? bytesText(value) : countText(value));
    const most = [...cells.values()].reduce((largest, cell) => Math.max(largest, cell[key]), 1);
    const cell = side();
    const gap = cell > 8 ? 1 : 0;
    const [card, faint, ink] = ["card", "faint", "text"].map(colour);
    /** @type {(index: number) => [number, number]} */
    const corner = (index) => [left + (index % size) * cell, top + Math.floor(index / size) * cell];
    pen.fillStyle = colour("sunken");
    pen.fillRect(left, top, cell * size, cell * size);
    pen.textAlign = "center";
    for (const [index, { [key]: value }] of cells) {
      const [x, y] = corner(index);
      pen.fillStyle = heat(value / most);
      pen.fillRect(x, y, cell - gap, cell - gap);
      pen.fillStyle = value / most > 0.5 ? card : ink;
      if (cell > 55) pen.fillText(text(value), x + cell / 2, y + cell / 2);
    }
    pen.strokeStyle = colour("error");
    pen.lineWidth = 2;
    if (cursor >= 0) pen.strokeRect(...corner(cursor), cell, cell);

    pen.fillStyle = faint;
    pen.fillText("receiver", left + (cell * size) / 2, 8);
    for (let i = 0; i < size; i += Math.ceil(40 / cell)) {
      pen.textAlign = "center";
      pen.fillText(String(i * ranksPerCell), left + (i + 0.5) * cell, top - 9);
      pen.textAlign = "right";
      pen.fillText(String(i * ranksPerCell), left - 6, top + (i + 0.5) * cell);
    }
    const scaleLeft = left + cell * size + 14;
    pen.textAlign = "left";
    pen.fillText(text(most), scaleLeft + 16, top + 5);
    pen.fillText("0", scaleLeft + 16, top + 115);
    for (let y = 0; y < 120; ++y) {
      pen.fillStyle = heat(1 - y / 119);
      pen.fillRect(scaleLeft, top + y, 11, 1);
    }
    pen.fillStyle = faint;
    pen.textAlign = "center";
    pen.rotate(-Math.PI / 2);
    pen.fillText("sender", -top - (cell * size) / 2, 8);
  });
  const measure = choice(
    "Colour by",
    [
      ["bytes", "Bytes"],
      ["messages", "Messages"],
    ],
    paint,
  );

  /** @param {number} index */
  function describe(index) {
    const [sender, receiver] = [Math.floor(index / size), index % size].map((block) =>
      ranksText(block * ranksPerCell, Math.min((block + 1) * ranksPerCell, job.ranks) - 1),
    );
    const { messages, bytes } = cells.get(index) ?? { messages: 0, bytes: 0 };
    return [`${sender} to ${receiver}`, `${bytesText(bytes)} in ${counted(messages, "message")}`];
  }
  const status = readout();
  /** @type {(down: number, right: number) => () => void} */
  const move = (down, right) => () => {
    const [row, column] = cursor < 0 ? [0, 0] : [Math.floor(cursor / size) + down, (cursor % size) + right];
    cursor = clamp(row, 0, size - 1) * size + clamp(column, 0, size - 1);
    status.textContent = describe(cursor).join(" · ");
    paint();
  };
  operate(canvas, "Communication matrix; the arrow keys read its cells", {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
  });
  canvas.onpointermove = (event) => {
    const [row, column] = [event.offsetY - top, event.offsetX - left].map((at) => Math.floor(at / side()));
    const inside = Math.min(row, column) >= 0 && Math.max(row, column) < size;
    showTooltip(event, inside ? describe(row * size + column) : []);
  };

  const map = make("div", {}, canvas, status);
  if (ranksPerCell > 1) map.append(note(`Aggregated: a cell sums ${ranksPerCell} by ${ranksPerCell} ranks.`));
  return [bar(heading, measure), make("div", { class: "beside" }, map, tableView(job.sizes))];
}
