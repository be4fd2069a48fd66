// The report's data, and the words for its numbers.

/** @type {ReportData} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * Reads base 64 of numbers that have seven bits in each byte, lowest first.
 * @param {string} packed
 */
function unpack(packed) {
  const bytes = atob(packed);
  const numbers = [];
  // Times do not fit the 32 bits that shifts work on.
  for (let i = 0, value = 0, scale = 1; i < bytes.length; ++i) {
    const byte = bytes.charCodeAt(i);
    value += (byte & 127) * scale;
    scale *= 128;
    if (byte > 127) continue;
    numbers.push(value);
    value = 0;
    scale = 1;
  }
  return numbers;
}

/** The same for records of `width` numbers. @type {(packed: string, width: number) => number[][]} */
function unpackRecords(packed, width) {
  const numbers = unpack(packed);
  return Array.from({ length: numbers.length / width }, (_, i) => numbers.slice(i * width, (i + 1) * width));
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {number} value */
const rounded = (value) => (value >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(3))));

const countText = new Intl.NumberFormat("en-US").format;

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {number} nanoseconds
 * @returns {[number, string]}
 */
function timeUnit(nanoseconds) {
  if (nanoseconds >= 1e9) return [1e9, "s"];
  if (nanoseconds >= 1e6) return [1e6, "ms"];
  return nanoseconds >= 1e3 ? [1e3, "µs"] : [1, "ns"];
}

/** @param {number} nanoseconds */
function durationText(nanoseconds) {
  const [scale, unit] = timeUnit(nanoseconds);
  return nanoseconds === 0 ? "0" : `${rounded(nanoseconds / scale)} ${unit}`;
}

/**
 * A moment, with the digits that tell apart two that are `step` apart.
 * @type {(time: number, step: number) => string}
 */
function momentText(time, step) {
  return `${(time / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9))} s`;
}

/** @param {number} bytes */
function bytesText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  return `${rounded(bytes / 1024 ** power)} ${units[power]}`;
}

/** @type {(first: number, last: number) => string} */
const ranksText = (first, last) => (first === last ? `rank ${first}` : `ranks ${first}–${last}`);

/** @param {number} index */
function siteText(index) {
  const { call, place } = report.sites[index];
  return place ? `${call} at ${place}` : call;
}

/** @type {(value: string | number | null, unit: Unit) => string} */
function valueText(value, unit) {
  if (typeof value !== "number") return value ?? "–";
  switch (unit) {
    case "site":
      return siteText(value);
    case "seconds":
      return durationText(value * 1e9);
    case "size":
    case "bytes":
      return bytesText(value);
    case "share":
      return `${(100 * value).toFixed(1)}%`;
    case "rank":
      return String(value);
    default:
      return countText(value);
  }
}
