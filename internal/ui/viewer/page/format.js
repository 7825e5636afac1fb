// Numbers and times as people read them.

/** @param {number} n */
export const number = (n) => n.toLocaleString("en-US");

/** @param {number} n @param {string} noun whose plural ends in s */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const compact = (n) => (n < 1000 ? String(n) : n.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: n < 1e4 ? 1 : 0 }));

/** @type {[number, string][]} */
const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

/**
 * @param {number} nanoseconds
 * @param {number} [precision] the smallest difference that must show; three digits by default
 */
export function duration(nanoseconds, precision = nanoseconds / 100) {
  if (nanoseconds === 0) return "0";
  const [size, unit] = units.find(([size]) => nanoseconds >= size) ?? units[3];
  const digits = Math.max(0, Math.min(Math.log10(size), Math.ceil(Math.log10(size / precision) - 1e-9)));
  return `${(nanoseconds / size).toFixed(digits)} ${unit}`;
}

/** Returns text as one word for a POSIX shell. @param {string} text */
export const shellWord = (text) => (/^[\w@%+:,./-][\w@%+=:,./~-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** Returns a position without its folder. @param {string} [pos] */
export const basePos = (pos = "") => pos.slice(Math.max(pos.lastIndexOf("/"), pos.lastIndexOf("\\")) + 1);

/** Cuts text to so many letters in its middle, since names differ at both ends. @param {string} text @param {number} length */
export function shorten(text, length) {
  const [letters, tail] = [[...text], Math.floor(length * 0.4)];
  return letters.length <= length ? text : letters.slice(0, length - tail - 1).join("") + "…" + letters.slice(letters.length - tail).join("");
}

/** @param {number} n @param {number} low @param {number} high */
export const clamp = (n, low, high) => Math.max(low, Math.min(high, n));
