// Numbers as people read them, and the colours of charts.

const grouped = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} number */
export const count = (number) => grouped.format(number);

/** @param {number} number @param {string} one @param {string} [many] */
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${rounded.format(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} micros */
export function duration(micros) {
  if (micros === 0) return "0";
  return micros < 1000 ? `${micros.toFixed(micros < 100 ? 1 : 0)} µs` : `${rounded.format(micros / 1000)} ms`;
}

/** A mark on an axis. @param {number} number */
export function mark(number) {
  const short = Number(number.toPrecision(10));
  return Math.abs(short) >= 1e9 ? short.toExponential(2) : String(short);
}

/** @param {number} fraction */
export const percent = (fraction) => `${(100 * (fraction || 0)).toFixed(2)}%`;

/** About `wanted` round numbers, evenly spaced, that reach from `low` to `high`. @param {number} low @param {number} high */
export function roundSteps(low, high, wanted = 4) {
  if (high - low <= Math.abs(high) * 1e-9) {
    const room = Math.max(1, Math.abs(high) * 1e-3);
    [low, high] = [low - room, high + room];
  }
  const rough = high / wanted - low / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, position) => (first + position) * step);
}

/** Each can be told from the others, on light and on dark. */
const COLOURS = [
  "#5b7cfa",
  "#f08c2e",
  "#1fb089",
  "#e5559b",
  "#9d6cf0",
  "#27aed6",
  "#c2a512",
  "#e65c50",
  "#74b238",
  "#8792a8",
];

/** Returns a function that gives each name a colour, and always the same one. */
export function palette() {
  /** @type {Map<string, string>} */
  const given = new Map();
  return (/** @type {string} */ name) => {
    const colour = given.get(name) ?? COLOURS[given.size % COLOURS.length];
    given.set(name, colour);
    return colour;
  };
}

export const systemColour = palette();
