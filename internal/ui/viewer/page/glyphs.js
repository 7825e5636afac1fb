// The sign of each kind of event. What gives is filled, and what takes is hollow.

/** @import {Shape} from "./types.js" */

import { svg } from "./dom.js";
import { hueClass } from "./theme.js";

/** @param {number} r */
const circle = (r) => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const square = "M-3.5-3.5h7v7h-7z";
const diamond = "M0-4.600L4.600 0 0 4.600-4.600 0z";
const bar = "M-.6-5h1.200v10h-1.200z";

/** @type {Record<string, [path: string, filled: boolean]>} */
const glyphs = {
  send: [circle(4), true], "net-write": [circle(4), true], recv: [circle(4), false], "net-read": [circle(4), false],
  "pipe-write": [circle(4), true], "pipe-read": [circle(4), false],
  close: ["M-4-4L4 4M4-4L-4 4", false], make: ["M-4.500 0h9M0-4.500v9", false],
  go: ["M-3-4L4 0-3 4z", true], start: [circle(2.2), true], exit: [bar, true], quit: [bar, true], "test-end": [bar, true],
  lock: [square, true], rlock: [square, true], unlock: [square, false], runlock: [square, false],
  add: [diamond, true], done: [diamond, true], signal: [diamond, true], broadcast: [diamond, true], store: [diamond, true], put: [diamond, true],
  library: ["M-5.500 0l2.700-4.200h5.600L5.500 0l-2.700 4.200h-5.600z", false],
  waiting: [circle(7) + "M-2-3v6M2-3v6", false],
};

/** @param {Shape} shape @returns {[path: string, filled: boolean]} */
function glyphOf(shape) {
  if (Object.hasOwn(glyphs, shape.kind)) return glyphs[shape.kind];
  return shape.category === "sync" ? [diamond, false] : [circle(2.6), false];
}

/** @type {Map<string, Path2D>} */
const paths = new Map();

/**
 * @param {CanvasRenderingContext2D} context @param {Shape} shape @param {number} x @param {number} y
 * @param {string} color @param {string} paper
 */
export function drawGlyph(context, shape, x, y, color, paper) {
  const [text, filled] = glyphOf(shape);
  const path = paths.get(text) ?? new Path2D(text);
  paths.set(text, path);
  context.translate(x, y);
  context.fillStyle = filled ? color : paper;
  context.strokeStyle = color;
  context.lineWidth = 1.7;
  context.fill(path);
  context.stroke(path);
  context.translate(-x, -y);
}

/** Returns the sign as an element. @param {Shape} shape */
export function glyphElement(shape) {
  const [d, filled] = glyphOf(shape);
  const classes = ["glyph", "is-" + shape.category, hueClass(shape.hue), filled && "filled", shape.alarm && "alarm"];
  return svg("svg", { viewBox: "-8 -8 16 16", class: classes.filter(Boolean).join(" "), "aria-hidden": "true" }, svg("path", { d }));
}
