// Paints messages and the other edges between goroutines.

/** @import {Arrow, End} from "./types.js" */
/** @import {Frame} from "./paint.js" */
/** @typedef {{x1: number, y1: number, x2: number, y2: number, bend: number}} Course */

import { clamp } from "./format.js";
import { colorOf } from "./theme.js";

/** Returns where an arrow runs. One within a row bends below it. @param {Frame} frame @param {End} from @param {End} to @returns {Course | null} */
function courseOf({ camera, rows }, from, to) {
  const [a, b] = [rows.ofLane[from.lane], rows.ofLane[to.lane]];
  if (a < 0 || b < 0) return null;
  const [x1, x2, y1, y2] = [camera.x(from.x), camera.x(to.x), camera.y(a), camera.y(b)];
  if (x2 < camera.gutter || x1 > camera.width || Math.max(y1, y2) < 0 || Math.min(y1, y2) > camera.height) return null;
  if (a === b) return x2 - x1 < 12 || x2 - x1 > 20 * camera.width ? null : { x1, y1, x2, y2, bend: Math.min(camera.rowHeight * 0.8, (x2 - x1) / 2) };

  // A canvas is slow and inexact with ends that lie millions of pixels away.
  let [begin, end] = [0, 1];
  for (const [start, length, size] of [[x1, x2 - x1, camera.width], [y1, y2 - y1, camera.height]]) {
    if (length === 0) continue;
    const [p, q] = [(-30 - start) / length, (size + 30 - start) / length];
    [begin, end] = [Math.max(begin, Math.min(p, q)), Math.min(end, Math.max(p, q))];
  }
  if (begin >= end) return null;
  return { x1: x1 + begin * (x2 - x1), y1: y1 + begin * (y2 - y1), x2: x1 + end * (x2 - x1), y2: y1 + end * (y2 - y1), bend: 0 };
}

/** Returns the point at a fraction of a course. @param {Course} course @param {number} t */
const along = ({ x1, y1, x2, y2, bend }, t) => [x1 + t * (x2 - x1), y1 + t * (y2 - y1) + 2 * t * (1 - t) * bend];

/** @param {CanvasRenderingContext2D} context @param {Course} course @param {string} color @param {number} head its length, or 0 */
function drawArrow(context, { x1, y1, x2, y2, bend }, color, head) {
  const [mx, my] = [(x1 + x2) / 2, (y1 + y2) / 2 + bend];
  const length = Math.hypot(x2 - mx, y2 - my) || 1;
  const [ux, uy] = [(x2 - mx) / length, (y2 - my) / length];
  const [tipX, tipY] = head ? [x2 - 6 * ux, y2 - 6 * uy] : [x2, y2];
  const [baseX, baseY] = [tipX - head * ux, tipY - head * uy];
  context.strokeStyle = context.fillStyle = color;
  context.beginPath();
  context.moveTo(x1, y1);
  if (bend) context.quadraticCurveTo(mx, my, baseX, baseY);
  else context.lineTo(baseX, baseY);
  context.stroke();
  if (!head) return;
  context.beginPath();
  context.moveTo(tipX, tipY);
  context.lineTo(baseX - 0.42 * head * uy, baseY + 0.42 * head * ux);
  context.lineTo(baseX + 0.42 * head * uy, baseY - 0.42 * head * ux);
  context.fill();
}

/** Reports whether an arrow is a message that is in transit at the selected snapshot. @param {Frame} frame @returns {(arrow: Arrow) => boolean} */
function transitTest({ cuts, cut, rows }) {
  const chosen = cuts.find((c) => c.key === cut && c.tag === "snapshot");
  return ({ message, from, to }) =>
    !!chosen && !!message && (from.level ?? 0) < chosen.level && chosen.level <= (to.level ?? 0) &&
    [from, to].every((end) => rows.process(rows.ofLane[end.lane]) === chosen.process);
}

/** Arrows fade as they crowd, so that events and the pattern of traffic still show. @param {Frame} frame */
export function paintArrows(frame) {
  const { context, camera, theme, run, scene, lit, searching } = frame;
  const visible = scene.arrows.flatMap((arrow) => {
    const course = courseOf(frame, arrow.from, arrow.to);
    return course ? [{ arrow, course }] : [];
  });
  const crowd = (visible.length * 1000) / camera.plotWidth;
  const [alpha, roomy] = [clamp(90 / crowd, 0.1, 0.9), crowd < 220];
  const inTransit = transitTest(frame);
  context.lineCap = "butt";
  for (const { arrow, course } of visible) {
    const shape = run.shapes[arrow.from.shape];
    const dimmed = searching || (lit && !arrow.light) || frame.cut !== "";
    const held = inTransit(arrow);
    context.globalAlpha = held ? 1 : alpha * (dimmed ? 0.4 : 1) * (arrow.message ? 1 : 0.75);
    context.lineWidth = held ? 2.4 : arrow.message && roomy ? 1.5 : 1;
    context.setLineDash(arrow.message || !roomy ? (shape.category === "network" && roomy ? [9, 2.5] : []) : [3, 3]);
    drawArrow(context, course, colorOf(theme, shape), held || (roomy && arrow.message) ? 8 : roomy ? 6 : 0);
  }
}

/** Rings the selected event, and draws its own edges in full, whether or not the scene has them. @param {Frame} frame */
export function paintSelection(frame) {
  const { context, camera, theme, run, rows, detail, progress } = frame;
  if (!detail || !detail.shown) return;
  context.lineWidth = 1.4;
  context.setLineDash([3, 3]);
  for (const [list, color] of /** @type {const} */ ([[detail.causes, theme.past], [progress === null ? detail.effects : [], theme.future]])) {
    for (const other of list) {
      const course = other.shape && (list === detail.causes ? courseOf(frame, other, detail) : courseOf(frame, detail, other));
      if (course) drawArrow(context, course, color, 7);
    }
  }
  context.setLineDash([]);
  context.lineWidth = 2.4;
  const color = colorOf(theme, run.shapes[detail.shape]);
  const message = detail.sender ? courseOf(frame, detail.sender, detail) : detail.receiver && courseOf(frame, detail, detail.receiver);
  if (message) drawArrow(context, message, color, 10);
  if (message && detail.sender && progress !== null && progress < 1) {
    const [x, y] = along(message, progress);
    context.beginPath();
    context.arc(x, y, 6, 0, 2 * Math.PI);
    context.fill();
  }
  context.strokeStyle = theme.ink;
  context.lineWidth = 1.6;
  context.beginPath();
  context.arc(camera.x(detail.x), Math.round(camera.y(rows.ofLane[detail.lane])) + 0.5, detail.wants ? 10.5 : 8.5, 0, 2 * Math.PI);
  context.stroke();
}
