// Paints what surrounds the events: the grid, the ruler, the goroutines' names and the scrollbar.

/** @import {Camera} from "./camera.js" */
/** @import {Frame} from "./paint.js" */

import { RULER } from "./camera.js";
import { basePos, duration, number, shorten } from "./format.js";
import { widthOf } from "./paint-marks.js";

/** Returns round places that are far enough apart to be labelled, and their distance. @param {Camera} camera */
function ticksOf(camera) {
  const least = 110 / camera.scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(1, power * ([1, 2, 5].find((n) => n * power >= least) ?? 10));
  const ticks = [];
  for (let i = Math.max(0, Math.ceil(camera.from / step)); i * step <= Math.min(camera.to, camera.extent); i++) ticks.push(i * step);
  return { ticks, step };
}

/** @param {Frame} frame */
export function paintGrid({ context, camera, theme, rows }) {
  const [first, end] = camera.rowRange();
  context.fillStyle = theme.line;
  context.globalAlpha = 0.45;
  for (const tick of ticksOf(camera).ticks) context.fillRect(Math.round(camera.x(tick)), RULER, 1, camera.height);
  for (let row = first; row < end; row++) {
    if (row + 1 < rows.length && rows.fold[row] === rows.fold[row + 1]) continue;
    const parts = row + 1 < rows.length && rows.process(row) !== rows.process(row + 1);
    context.globalAlpha = parts ? 1 : 0.6;
    context.fillStyle = parts ? theme.faint : theme.line;
    context.fillRect(0, Math.round(camera.y(row + 0.5)), camera.width, 1);
  }
}

/** Names each process at the first of its rows that is in view. @param {Frame} frame */
export function paintProcesses({ context, camera, theme, rows, run }) {
  if (run.processes.length === 1) return;
  const [first, end] = camera.rowRange();
  context.font = `600 10px ${theme.mono}`;
  context.textBaseline = "middle";
  for (let row = first; row < end; row++) {
    if (row > first && rows.process(row) === rows.process(row - 1)) continue;
    const [text, top] = [elide(context, run.processes[rows.process(row)].id, 220), Math.max(RULER, Math.round(camera.y(row - 0.5)))];
    const width = widthOf(context, text) + 12;
    context.fillStyle = theme.muted;
    context.beginPath();
    context.roundRect(camera.width - width - 14, top, width, 15, [0, 0, 4, 4]);
    context.fill();
    context.fillStyle = theme.paper;
    context.fillText(text, camera.width - width - 8, top + 8);
  }
}

/** @param {Frame} frame */
export function paintRuler(frame) {
  const { context, camera, theme, scene } = frame;
  context.fillStyle = theme.wash;
  context.fillRect(0, 0, camera.width, RULER);
  context.fillStyle = theme.line;
  context.fillRect(0, RULER - 1, camera.width, 1);
  context.textBaseline = "middle";
  context.font = `11px ${theme.sans}`;
  context.fillStyle = theme.muted;
  context.fillText(camera.wall ? "Wall time" : "Logical time", 14, RULER / 2);
  context.textAlign = "center";
  const { ticks, step } = ticksOf(camera);
  for (const tick of ticks) {
    const [x, text] = [camera.x(tick), camera.wall ? duration(tick, step) : number(tick)];
    const half = widthOf(context, text) / 2 + 3;
    if (x - half > camera.gutter && x + half < camera.width) context.fillText(text, x, frame.cuts.length > 0 ? 10 : RULER / 2);
  }
  if (scene.arrows.length > 0 && scene.crossed > scene.arrows.length) {
    const text = `1 in ${number(Math.round(scene.crossed / scene.arrows.length))} arrows drawn; zoom in for all`;
    const width = widthOf(context, text) + 16;
    context.fillStyle = theme.wash;
    context.beginPath();
    context.roundRect(camera.width - width - 14, camera.height - 28, width, 20, 10);
    context.fill();
    context.fillStyle = theme.muted;
    context.fillText(text, camera.width - width / 2 - 14, camera.height - 18);
  }
}

/** Returns text, cut to a width. @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
function elide(context, text, width) {
  let length = 60;
  while (length > 3 && widthOf(context, shorten(text, length)) > width) length = Math.min(length, text.length) - 1;
  return shorten(text, length);
}

/** @param {Frame} frame */
export function paintGutter({ context, camera, theme, rows, run, lines, detail }) {
  context.fillStyle = theme.wash;
  context.fillRect(0, 0, camera.gutter, camera.height);
  context.textBaseline = "middle";
  const [first, end] = camera.rowRange();
  const lineOf = new Map(lines.map((line) => [line.index, line]));
  for (let row = first; row < end; row++) {
    const [y, which, line] = [Math.round(camera.y(row)), rows.fold[row], lineOf.get(row)];
    const [fold, members, open] = [run.folds[which], rows.members[which], rows.open[which]];
    const [top, chosen] = [Math.round(camera.y(row - 0.5)), detail && rows.ofLane[detail.lane] === row];
    if (chosen) {
      context.fillStyle = theme.accent + "1c";
      context.fillRect(0, top, camera.gutter, camera.rowHeight);
      context.fillStyle = theme.accent;
      context.fillRect(0, top, 2.5, camera.rowHeight);
    }
    if (rows.fold[row + 1] !== which) {
      context.fillStyle = row + 1 < rows.length && rows.process(row) !== rows.process(row + 1) ? theme.faint : theme.line;
      context.fillRect(0, top + camera.rowHeight, camera.gutter, 1);
    }
    if (members > 1) paintHinge(context, theme.muted, y, !!open, rows.fold[row - 1] !== which || row === Math.ceil(camera.top), camera.rowHeight);

    const room = camera.gutter - 36;
    const times = open ? "" : " ×" + number(members);
    context.font = `600 12px ${theme.sans}`;
    context.fillStyle = theme.ink;
    context.fillText(elide(context, line?.name ?? fold.name, room - widthOf(context, times)) + times, 28, y - 7);
    context.font = `10px ${theme.mono}`;
    context.fillStyle = theme.muted;
    const id = (line?.id ?? "").slice(run.processes.length > 1 ? run.processes[fold.process].id.length + 1 : 0);
    context.fillText(elide(context, open ? id : basePos(fold.pos), room), 28, y + 8);
  }
  context.fillStyle = theme.line;
  context.fillRect(camera.gutter - 1, 0, 1, camera.height);
}

/**
 * Draws the chevron that opens or shuts a fold, or the line that runs down from it.
 * @param {CanvasRenderingContext2D} context @param {string} color @param {number} y
 * @param {boolean} open @param {boolean} leads @param {number} height
 */
function paintHinge(context, color, y, open, leads, height) {
  context.strokeStyle = color;
  context.lineWidth = leads ? 1.5 : 1;
  context.globalAlpha = leads ? 1 : 0.3;
  context.beginPath();
  const points = !leads ? [[14.5, -height / 2 + 1], [14.5, height / 2]] : open ? [[11, -2], [14.5, 2], [18, -2]] : [[13, -3.5], [17, 0], [13, 3.5]];
  for (const [x, dy] of points) context.lineTo(x, y + dy);
  context.stroke();
  context.globalAlpha = 1;
}

/** @param {Frame} frame */
export function paintScrollbar({ context, camera, theme }) {
  if (camera.rows <= camera.rowsInView) return;
  const track = camera.height - RULER - 8;
  const length = Math.max(28, (track * camera.rowsInView) / camera.rows);
  context.fillStyle = theme.faint;
  context.beginPath();
  context.roundRect(camera.width - 9, RULER + 4 + (track - length) * Math.min(1, camera.top / (camera.rows - camera.rowsInView)), 6, length, 3);
  context.fill();
}
