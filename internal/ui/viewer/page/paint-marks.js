// Paints events: as signs with labels where there is room, and as bars of density where there is not.

/** @import {Mark} from "./types.js" */
/** @import {Frame, Line} from "./paint.js" */

import { basePos, compact } from "./format.js";
import { drawGlyph } from "./glyphs.js";
import { colorOf } from "./theme.js";
import { FUTURE, PAST } from "./types.js";

/** Signs that are closer than so many pixels run together. That of several events is drawn twice, and takes more. */
const CROWDED = 6;
const CROWDED_STACK = 10;

/** Returns how many of a line's marks run into the one before. @param {Frame} frame @param {Line} line */
function crowding({ camera }, { marks }) {
  let crowded = 0;
  for (let i = 1; i < marks.length; i++) if ((marks[i].x - marks[i - 1].x) * camera.scale < (marks[i].count > 1 ? CROWDED_STACK : CROWDED)) crowded++;
  return crowded;
}

/** Returns how strongly a mark shows: less if the search misses it, or it is concurrent with the selected event. @param {Frame} frame @param {Mark} mark */
function strength({ lit, searching, run }, mark) {
  if (searching) return mark.found || mark.light === (PAST | FUTURE) ? 1 : 0.3;
  return lit && !mark.light && !run.shapes[mark.shape].alarm ? 0.55 : 1;
}

/** Once one line is dense, all that have more than a few marks are bars, so that they can be compared. @param {Frame} frame */
export function paintMarks(frame) {
  let most = 1;
  for (const line of frame.lines) for (const mark of line.marks) most = Math.max(most, mark.count);
  const roomy = !frame.camera.wall && frame.camera.scale >= CROWDED;
  const dense = !roomy && frame.lines.some((line) => crowding(frame, line) > Math.max(12, line.marks.length * 0.4));
  for (const line of frame.lines) {
    if (dense && (crowding(frame, line) > 1 || line.marks.length > 8)) paintBars(frame, line, most);
    else paintSigns(frame, line);
  }
}

/** A bar of events on several channels has the colors of two. @param {Frame} frame @param {Line} line @param {number} most events in a mark */
function paintBars(frame, line, most) {
  const { context, camera, theme, run, scene } = frame;
  const [width, tallest] = [scene.bin * camera.scale, Math.min(44, camera.rowHeight - 12)];
  for (const mark of line.marks) {
    const x = width >= camera.scale || camera.wall ? camera.x(Math.floor(mark.x / scene.bin) * scene.bin) : camera.x(mark.x) - width / 2;
    if (x + width < camera.gutter || x > camera.width) continue;
    const height = 5 + (tallest - 5) * Math.sqrt(mark.count / Math.max(most, 12));
    context.globalAlpha = 0.88 * strength(frame, mark);
    const shape = run.shapes[mark.shape];
    mark.hues.forEach((hue, half) => {
      context.fillStyle = mark.found ? theme.found : colorOf(theme, { ...shape, hue });
      context.fillRect(x, line.y + ((half - 1) * height) / 2, Math.max(1.5, width - 1), height / 2);
    });
  }
  const notable = line.marks.filter((mark) => run.shapes[mark.shape].alarm);
  if (notable.length <= 8) paintSigns(frame, { ...line, marks: notable });
}

/** @param {Frame} frame @param {Line} line */
function paintSigns(frame, line) {
  const { context, camera, theme, run } = frame;
  const { marks, y } = line;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const mark of marks) {
    const [x, shape] = [camera.x(mark.x), run.shapes[mark.shape]];
    if (x < camera.gutter - 100 || x > camera.width + 100) continue;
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
  }
  paintLabels(frame, line);
}

/** The selected event and alarms are named first, and in full. The rest take the room that is left between their neighbours. @param {Frame} frame @param {Line} line */
function paintLabels(frame, { marks, y }) {
  const { context, camera, theme, run } = frame;
  /** @param {Mark} mark */
  const rank = (mark) => (mark.light === (PAST | FUTURE) && mark.x === frame.detail?.x ? 2 : Number(!!run.shapes[mark.shape].alarm));
  /** The stretches that labels have taken, above the line and below it. @type {[number, number][][]} */
  const taken = [[], []];
  const roomy = camera.rowHeight >= 56;
  for (const i of [...marks.keys()].sort((a, b) => rank(marks[b]) - rank(marks[a]))) {
    const mark = marks[i];
    const [x, shape] = [camera.x(mark.x), run.shapes[mark.shape]];
    const gap = Math.min(mark.x - (marks[i - 1]?.x ?? -Infinity), (marks[i + 1]?.x ?? Infinity) - mark.x) * camera.scale;
    const room = Math.min(rank(mark) ? 190 : 1.5 * gap - 6, 190, 2 * (camera.width - x) - 8, 2 * (x - camera.gutter) - 4);
    if (room < 24) continue;
    const lift = shape.kind === "waiting" || rank(mark) === 2 ? 3 : 0;
    const several = mark.count > 1 ? " +" + compact(mark.count - 1) : "";
    context.globalAlpha = strength(frame, mark);
    context.font = `${rank(mark) ? 600 : 500} 11px ${theme.sans}`;
    // A long label may take the room of its neighbours only where their short ones still fit.
    const texts = [shape.label + several, shape.kind + several, shape.kind].filter((text) => rank(mark) || widthOf(context, text) <= Math.max(gap - 6, 2 * gap - 50));
    if (!label(frame, texts, x, y - (roomy ? 16 : 12) - lift, room, taken[0], shape.alarm ? theme.alarm : theme.ink) || !roomy || (gap < 56 && !rank(mark))) continue;
    context.font = `10px ${theme.mono}`;
    label(frame, [basePos(shape.pos), basePos(shape.pos).replace(/^.*:/, ":")], x, y + 17 + lift, rank(mark) ? room : Math.min(room, gap - 6), taken[1], theme.muted);
  }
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
 * Writes the first of texts that fits, with a rim that keeps it legible over arrows, and reports whether one did.
 * @param {Frame} frame @param {string[]} texts @param {number} x @param {number} y @param {number} room @param {[number, number][]} taken @param {string} color
 */
function label({ context, theme }, texts, x, y, room, taken, color) {
  const free = Math.min(room, ...taken.map(([left, right]) => 2 * Math.max(left - x, x - right) - 10));
  const text = texts.find((text) => widthOf(context, text) <= free);
  if (!text) return false;
  taken.push([x - widthOf(context, text) / 2, x + widthOf(context, text) / 2]);
  context.strokeStyle = theme.paper + "d0";
  context.lineWidth = 3;
  context.strokeText(text, x, y);
  context.fillStyle = color;
  context.fillText(text, x, y);
  return true;
}
