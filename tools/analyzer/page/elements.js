// Builds the page. Text from a trace only ever becomes a text node or is drawn, so it cannot become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {(Node | string)[]} children */
const bar = (...children) => make("div", { class: "bar" }, ...children);

/** @param {string} text */
const note = (text) => make("p", { class: "note" }, text);

/** @type {(text: string, action: () => void) => HTMLButtonElement} */
function button(text, action) {
  const element = make("button", { type: "button" }, text);
  element.onclick = action;
  return element;
}

/** @type {(label: string, options: [string, string][], action: () => void) => HTMLSelectElement} */
function choice(label, options, action) {
  const element = make("select", { "aria-label": label });
  element.append(...options.map(([value, text]) => make("option", { value }, text)));
  element.onchange = action;
  return element;
}

/** @type {(label: string, action: () => void) => HTMLInputElement} */
function searchBox(label, action) {
  const element = make("input", { type: "search", placeholder: label, "aria-label": label });
  element.oninput = action;
  return element;
}

/** @type {(text: string, search: HTMLInputElement) => boolean} */
function matches(text, search) {
  const lower = text.toLowerCase();
  const words = search.value.toLowerCase().split(/\s+/);
  return words.every((word) => lower.includes(word));
}

/**
 * Fills a container with the first of many items, and with more on request.
 * @template Item
 */
class Pager {
  /**
   * @param {HTMLElement} container
   * @param {number} step
   * @param {(item: Item) => Node} render
   */
  constructor(container, step, render) {
    this.container = container;
    this.step = step;
    this.render = render;
    /** @type {Item[]} */
    this.items = [];
    this.more = button("", () => this.extend(Math.max(step, container.childElementCount * 3)));
    this.more.className = "more";
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    this.container.replaceChildren();
    this.extend(this.step);
  }

  /** @param {number} count */
  extend(count) {
    const shown = this.container.childElementCount;
    this.container.append(...this.items.slice(shown, shown + count).map(this.render));
    const left = this.items.length - shown - count;
    this.more.hidden = left <= 0;
    this.more.textContent = `Show more (${countText(Math.max(left, 0))} left)`;
  }
}

/** @type {(event: MouseEvent, lines: string[]) => void} */
function showTooltip(event, lines) {
  const tooltip = part("tooltip");
  tooltip.hidden = lines.length === 0;
  tooltip.textContent = lines.join("\n");
  tooltip.style.left = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  const below = event.clientY + 18 + height < innerHeight;
  tooltip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 20)}px`;
  tooltip.style.top = `${below ? event.clientY + 18 : event.clientY - height - 8}px`;
}

function hideTooltip() {
  part("tooltip").hidden = true;
}

/** Nothing if there are no lines. @param {SourceLine[]} lines */
function sourceView(lines) {
  const rows = lines.map(({ number, text, blamed }) =>
    make(blamed ? "mark" : "span", { "data-line": String(number) }, text),
  );
  return rows.length > 0 ? [make("pre", { class: "source" }, ...rows)] : [];
}

/** Says in words what the keyboard has selected in a picture. */
const readout = () => make("p", { class: "readout", role: "status" });

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @type {Map<Element, () => void>} */
const painters = new Map();
const sizeWatch = new ResizeObserver((entries) => entries.forEach(({ target }) => painters.get(target)?.()));

function repaintAll() {
  for (const [canvas, paint] of painters) {
    if (canvas.isConnected) {
      paint();
    } else {
      painters.delete(canvas);
      sizeWatch.unobserve(canvas);
    }
  }
}

/**
 * A canvas that stays sharp, and is drawn again when its size or the theme changes.
 * @param {number} height
 * @param {(pen: CanvasRenderingContext2D, width: number) => void} draw
 */
function picture(height, draw) {
  const canvas = make("canvas");
  canvas.style.height = `${height}px`;
  const paint = () => {
    const width = canvas.clientWidth;
    const pen = canvas.getContext("2d");
    if (!pen || width === 0) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    draw(pen, width);
  };
  painters.set(canvas, paint);
  sizeWatch.observe(canvas);
  canvas.onpointerleave = hideTooltip;
  return { canvas, paint };
}

/**
 * Lets the keyboard reach a picture.
 * @param {HTMLCanvasElement} canvas
 * @param {string} label
 * @param {Record<string, () => void>} keys
 */
function operate(canvas, label, keys) {
  canvas.tabIndex = 0;
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", label);
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
}
