// Paints events: as signs with labels where there is room, and as bars of density where there is not.

/** @import {Mark} from "./types.js" */
/** @import {Frame, Line} from "./paint.js" */

import { basePos, compact } from "./format.js";
import { drawGlyph } from "./glyphs.js";
import { colorOf } from "./theme.js";
import { FUTURE, PAST } from "./types.js";

/** Signs that are closer than so many pixels run together. */
const CROWDED = 9;

/** @param {Frame} frame @param {Line} line */
export function isDense({ camera }, { marks }) {
  let crowded = 0;
  for (let i = 1; i < marks.length; i++) if ((marks[i].x - marks[i - 1].x) * camera.scale < CROWDED) crowded++;
  return crowded > 12 && crowded > marks.length * 0.4;
}

/** Returns how strongly a mark shows: less if the search misses it, or it is concurrent with the selected event. @param {Frame} frame @param {Mark} mark */
function strength({ lit, searching }, mark) {
  if (searching) return mark.found || mark.light === (PAST | FUTURE) ? 1 : 0.3;
  return lit && !mark.light ? 0.42 : 1;
}

/** @param {Frame} frame */
export function paintMarks(frame) {
  let most = 1;
  for (const line of frame.lines) for (const mark of line.marks) most = Math.max(most, mark.count);
  for (const line of frame.lines) {
    if (isDense(frame, line)) paintBars(frame, line, most);
    else paintSigns(frame, line);
  }
}

/** @param {Frame} frame @param {Line} line @param {number} most events in a mark */
function paintBars(frame, line, most) {
  const { context, camera, theme, run, scene } = frame;
  const [width, tallest] = [scene.bin * camera.scale, Math.min(44, camera.rowHeight - 12)];
  for (const mark of line.marks) {
    const x = width >= camera.scale || camera.wall ? camera.x(Math.floor(mark.x / scene.bin) * scene.bin) : camera.x(mark.x) - width / 2;
    if (x + width < camera.gutter || x > camera.width) continue;
    const height = 5 + (tallest - 5) * Math.sqrt(mark.count / Math.max(most, 12));
    context.globalAlpha = 0.88 * strength(frame, mark);
    context.fillStyle = mark.found ? theme.found : colorOf(theme, run.shapes[mark.shape]);
    context.fillRect(x, line.y - height / 2, Math.max(1.5, width - 1), height);
  }
}

/** @param {Frame} frame @param {Line} line */
function paintSigns(frame, line) {
  const { context, camera, theme, run } = frame;
  const { marks, y } = line;
  context.textAlign = "center";
  context.textBaseline = "middle";
  marks.forEach((mark, i) => {
    const [x, shape] = [camera.x(mark.x), run.shapes[mark.shape]];
    if (x < camera.gutter - 100 || x > camera.width + 100) return;
    const color = colorOf(theme, shape);
    if (mark.found) {
      context.globalAlpha = 0.4;
      context.fillStyle = theme.found;
      context.beginPath();
      context.arc(x, y, 10, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = strength(frame, mark);
    if (shape.open || (shape.doubt && shape.hue)) paintStub(context, x, y, color, shape.kind === "send" || shape.kind === "net-write");
    if (mark.tags?.checkpoint && frame.checkpoints) paintCheckpoint(context, x - Math.min(18, Math.max(9, camera.scale / 3)), y, theme.epoch);
    if (mark.count > 1) drawGlyph(context, shape, x + 2.5, y - 2.5, color, theme.paper);
    drawGlyph(context, shape, x, y, color, theme.paper);

    const gap = Math.min(mark.x - (marks[i - 1]?.x ?? -Infinity), (marks[i + 1]?.x ?? Infinity) - mark.x) * camera.scale;
    const room = Math.min(gap - 6, 190, 2 * (camera.width - x) - 8);
    if (room < 24) return;
    const [roomy, lift] = [camera.rowHeight >= 56, shape.kind === "waiting" ? 3 : 0];
    const several = mark.count > 1 ? " +" + compact(mark.count - 1) : "";
    context.font = `${shape.alarm ? 600 : 500} 11px ${theme.sans}`;
    label(frame, [shape.label + several, shape.kind + several, shape.kind], x, y - (roomy ? 16 : 12) - lift, room, shape.alarm ? theme.alarm : theme.ink);
    if (!roomy) return;
    context.font = `10px ${theme.mono}`;
    label(frame, [basePos(shape.pos), basePos(shape.pos).replace(/^.*:/, ":")], x, y + 17 + lift, room, theme.muted);
  });
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {string} color */
function paintCheckpoint(context, x, y, color) {
  context.fillStyle = color;
  context.beginPath();
  context.roundRect(x - 2, y - 8, 4, 16, 2);
  context.fill();
}

/**
 * Draws the dotted beginning or end of a message whose other end is not in the run.
 * @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {string} color @param {boolean} leaves
 */
function paintStub(context, x, y, color, leaves) {
  context.strokeStyle = color;
  context.lineWidth = 1.5;
  context.setLineDash([1, 3]);
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x + (leaves ? 17 : -17), y + 11);
  context.stroke();
  context.setLineDash([]);
}

/** @type {Map<string, number>} */
const widths = new Map();

/** Measures text in the context's font, and remembers the answer. @param {CanvasRenderingContext2D} context @param {string} text */
export function widthOf(context, text) {
  if (widths.size > 20000) widths.clear();
  const key = context.font + text;
  const width = widths.get(key) ?? context.measureText(text).width;
  widths.set(key, width);
  return width;
}

/**
 * Writes the first of texts that fits, with a rim that keeps it legible over arrows.
 * @param {Frame} frame @param {string[]} texts @param {number} x @param {number} y @param {number} room @param {string} color
 */
function label({ context, theme }, texts, x, y, room, color) {
  const text = texts.find((text) => widthOf(context, text) <= room);
  if (!text) return;
  context.strokeStyle = theme.paper + "d0";
  context.lineWidth = 3;
  context.strokeText(text, x, y);
  context.fillStyle = color;
  context.fillText(text, x, y);
}
