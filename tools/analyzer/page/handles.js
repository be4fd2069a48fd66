// Live handles over time: a small chart for each kind, and for each call site.

/** @type {(job: Job, series: Series, status: HTMLElement) => HTMLElement} */
function handleChart(job, series, status) {
  const levels = unpack(series.levels);
  const peak = Math.max(...levels);
  const [from, to] = job.focus;
  const step = (to - from) / levels.length;
  const title = series.site === null ? `${series.kind} handles` : siteText(series.site);
  const [top, bottom] = [8, 72];
  let cursor = -1;

  const { canvas, paint } = picture(90, (pen, width) => {
    /** @param {number} index */
    const x = (index) => (index * width) / levels.length;
    /** @param {number} level */
    const y = (level) => bottom - ((bottom - top) * level) / Math.max(peak, 1);
    pen.beginPath();
    pen.moveTo(0, bottom);
    levels.forEach((level, index) => [index, index + 1].forEach((edge) => pen.lineTo(x(edge), y(level))));
    pen.strokeStyle = colour(series.open > 0 ? "error" : "accent");
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    pen.stroke();
    pen.lineTo(width, bottom);
    pen.fillStyle = colour(series.open > 0 ? "marked" : "tint");
    pen.globalCompositeOperation = "destination-over";
    pen.fill();
    pen.fillStyle = colour("line");
    for (const level of [0, peak]) pen.fillRect(0, y(level), width, 1);
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = colour("faint");
    if (cursor >= 0) pen.fillRect(x(cursor + 0.5), top, 1, bottom - top);
    pen.fillText(momentText(from, 4 * step), 0, 83);
    pen.textAlign = "right";
    pen.fillText(momentText(to, 4 * step), width, 83);
  });

  /** @param {number} index */
  const describe = (index) => [
    `${countText(levels[index])} live at ${momentText(from + index * step, step)}`,
    title,
  ];
  /** @param {number} by */
  const move = (by) => () => {
    cursor = clamp(cursor + by, 0, levels.length - 1);
    status.textContent = describe(cursor).join(" · ");
    paint();
  };
  const totals = `peak ${countText(peak)}, ${series.open > 0 ? countText(series.open) : "none"} open at the end`;
  operate(canvas, `${title}: ${totals}`, {
    ArrowLeft: move(-5),
    ArrowRight: move(5),
    Home: move(-Infinity),
    End: move(Infinity),
  });
  canvas.onpointermove = (event) => {
    const index = Math.floor((event.offsetX * levels.length) / canvas.clientWidth);
    showTooltip(event, describe(clamp(index, 0, levels.length - 1)));
  };

  const site = series.site === null ? null : report.sites[series.site];
  const caption = make(
    "figcaption",
    { title },
    make("b", {}, site ? `${site.call} (${series.kind})` : title),
  );
  if (site) caption.append(make("code", {}, site.place || "no call site"));
  caption.append(make("span", { class: "note" }, totals));
  return make("figure", {}, caption, canvas);
}

/** @param {Job} job */
function handlesView(job) {
  const { series, notes } = job.handles;
  if (series.length === 0) return [];
  const status = readout();
  const kinds = series.filter(({ site }) => site === null);
  const list = make("div", { class: "charts" });
  const pager = new Pager(list, 8, (/** @type {Series} */ each) => handleChart(job, each, status));
  const search = searchBox("Filter charts", filter);
  function filter() {
    pager.show(
      series.filter(({ kind, site }) => site !== null && matches(`${kind} ${siteText(site)}`, search)),
    );
  }
  filter();
  return [
    bar(make("h2", {}, "Live handles")),
    make("div", { class: "charts" }, ...kinds.map((each) => handleChart(job, each, status))),
    bar(make("h3", {}, "By the call site that made them"), search),
    list,
    pager.more,
    status,
    ...notes.map(note),
  ];
}
