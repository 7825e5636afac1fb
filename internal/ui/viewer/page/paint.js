// Paints one frame of the space-time diagram, layer by layer.

/** @import {Cut, Detail, Layout, Row, Run, Scene} from "./types.js" */
/** @import {Camera} from "./camera.js" */
/** @import {Rows} from "./rows.js" */
/** @import {Theme} from "./theme.js" */

import { RULER } from "./camera.js";
import { paintArrows, paintSelection } from "./paint-arrows.js";
import { paintCutFlags, paintCuts, paintGroups } from "./paint-cuts.js";
import { paintGrid, paintGutter, paintProcesses, paintRuler, paintScrollbar } from "./paint-frame.js";
import { paintMarks } from "./paint-marks.js";

/**
 * @typedef {object} Picture All that a frame shows.
 * @property {Run} run
 * @property {Theme} theme
 * @property {Camera} camera
 * @property {Rows} rows
 * @property {Layout} layout
 * @property {Scene} scene
 * @property {Detail | null} detail The selected event.
 * @property {boolean} lit The scene has the past and future of an event.
 * @property {boolean} searching The scene says which events a search finds.
 * @property {(Cut & {x: number})[]} cuts
 * @property {string} cut The key of the selected one.
 * @property {boolean} checkpoints They are drawn.
 * @property {boolean} groups Atomic groups are outlined.
 * @property {number | null} progress While playing, how far the selected event's message has come, from 0 to 1.
 *
 * @typedef {Row & {index: number, y: number}} Line A row of the scene that is in view.
 * @typedef {Picture & {context: CanvasRenderingContext2D, lines: Line[]}} Frame
 */

/** Returns the scene's rows that are in view. Folding may have changed since the scene was asked for. @param {Picture} picture */
export function linesOf({ scene, rows, camera }) {
  const [first, end] = camera.rowRange(1);
  return scene.rows.flatMap((row) => {
    const index = rows.ofLane[row.first];
    return index >= first && index < end && rows.span[index] === row.count ? [{ ...row, index, y: Math.round(camera.y(index)) + 0.5 }] : [];
  });
}

/** @param {CanvasRenderingContext2D} context @param {Picture} picture */
export function paint(context, picture) {
  const frame = { ...picture, context, lines: linesOf(picture) };
  const { camera } = frame;
  context.lineCap = context.lineJoin = "round";
  for (const layer of [paintGrid, paintCones, paintGroups, paintLifelines, paintCuts, paintArrows, paintSelection, paintMarks, veilUnplayed]) {
    context.save();
    context.beginPath();
    context.rect(camera.gutter, RULER, camera.plotWidth, camera.height);
    context.clip();
    layer(frame);
    context.restore();
  }
  for (const layer of [paintGutter, paintProcesses, paintRuler, paintCutFlags, paintScrollbar]) {
    context.save();
    layer(frame);
    context.restore();
  }
}

/** Returns the pixels of a stretch, cut to a little more than the plot. @param {Camera} camera @param {number} begin @param {number} end */
function stretch(camera, begin, end) {
  return [Math.max(camera.gutter - 20, camera.x(begin)), Math.min(camera.width + 20, camera.x(end))];
}

/** Tints each row up to the selected event's past, and from its future on. @param {Frame} frame */
function paintCones({ context, camera, theme, lines, lit, progress }) {
  if (!lit) return;
  const height = Math.min(26, camera.rowHeight - 14);
  context.globalAlpha = 0.14;
  for (const { begin, end, past, future, y } of lines) {
    /** @param {number} from @param {number} to @param {string} color */
    const tint = (from, to, color) => {
      const [left, right] = stretch(camera, from, to);
      const [before, after] = past === future ? (color === theme.past ? [11, 0] : [0, 11]) : [11, 11];
      if (right < left) return;
      context.fillStyle = color;
      context.beginPath();
      context.roundRect(left - before, y - height / 2, right - left + before + after, height, [before, after, after, before]);
      context.fill();
    };
    if (past !== undefined) tint(begin, past, theme.past);
    if (future !== undefined && progress === null) tint(future, end, theme.future);
  }
}

/** Draws each goroutine's life as a line, which is dotted while it waits. @param {Frame} frame */
function paintLifelines({ context, camera, theme, lines }) {
  context.strokeStyle = theme.faint;
  context.lineCap = "butt";
  for (const { begin, end, waits, count, y } of lines) {
    /** @param {number} from @param {number} to @param {number[]} dash */
    const draw = (from, to, dash) => {
      const [left, right] = stretch(camera, from, to);
      if (right <= left) return;
      context.setLineDash(dash);
      context.beginPath();
      for (const offset of count > 1 ? [-3, 0, 3] : [0]) {
        context.moveTo(left, y + offset);
        context.lineTo(right, y + offset);
      }
      context.stroke();
    };
    context.lineWidth = count > 1 ? 1 : 1.5;
    let at = begin;
    for (const [from, to] of waits) {
      draw(at, from, []);
      draw(from, to, [1.5, 3.5]);
      at = to;
    }
    draw(at, end, []);
  }
}

/** While playing, fades what has not happened yet. @param {Frame} frame */
function veilUnplayed({ context, camera, theme, detail, progress }) {
  if (progress === null || !detail) return;
  const x = camera.x(detail.x) + 14;
  const fade = context.createLinearGradient(x, 0, x + 60, 0);
  fade.addColorStop(0, theme.paper + "00");
  fade.addColorStop(1, theme.paper + "e0");
  context.fillStyle = fade;
  context.fillRect(x, RULER, camera.width, camera.height);
}
