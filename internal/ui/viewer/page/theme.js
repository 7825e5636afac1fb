// The style sheet's colors and fonts, for the canvases.

/** @import {Shape} from "./types.js" */

const HUES = 8;
const names = /** @type {const} */ ([
  "paper", "wash", "line", "faint", "muted", "ink", "accent", "alarm", "past", "future", "found", "cut", "epoch", "lock", "sync", "sans", "mono",
]);

/** @typedef {Record<typeof names[number], string> & {hues: string[]}} Theme */

/** @returns {Theme} */
export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  /** @param {string} name */
  const read = (name) => style.getPropertyValue("--" + name).trim();
  const hues = Array.from({ length: HUES }, (_, i) => read(`hue-${i + 1}`));
  return /** @type {Theme} */ ({ ...Object.fromEntries(names.map((name) => [name, read(name)])), hues });
}

/** Returns the class that colors an element like a channel. @param {number} [hue] */
export const hueClass = (hue) => (hue ? `hue-${((hue - 1) % HUES) + 1}` : "");

/** @param {Theme} theme @param {Shape} shape */
export function colorOf(theme, shape) {
  if (shape.alarm) return theme.alarm;
  if (shape.hue) return theme.hues[(shape.hue - 1) % HUES];
  if (shape.category === "lock") return theme.lock;
  return shape.category === "sync" ? theme.sync : theme.muted;
}

/** Sizes a canvas's pixels to its box, and returns its cleared context. @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
