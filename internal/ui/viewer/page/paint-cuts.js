// Paints what divides or gathers events: snapshots, checkpoints, named cuts and atomic groups.

/** @import {Band, Cut} from "./types.js" */
/** @import {Frame, Line, Picture} from "./paint.js" */

import { RULER } from "./camera.js";
import { clamp } from "./format.js";
import { widthOf } from "./paint-marks.js";

/**
 * Gives each cut the place midway between the last event before it and the first after it.
 * @param {Cut[]} cuts @param {Band[]} bands in order of level @param {number} margin for a cut with events on one side only
 */
export function placeCuts(cuts, bands, margin) {
  /** @type {Map<string, {levels: number[], ends: number[], begins: number[]}>} */
  const series = new Map();
  for (const band of bands) {
    for (const key of [band.process + band.tag, -1 + band.tag]) {
      if (key.startsWith("-1") !== band.tag.startsWith("cut ")) continue; // only a named cut runs through all processes
      const s = series.get(key) ?? { levels: [], ends: [], begins: [] };
      series.set(key, s);
      const at = key.startsWith("-1") ? s.levels.filter((level) => level <= band.level).length : s.levels.length;
      s.levels.splice(at, 0, band.level);
      s.ends.splice(at, 0, band.end);
      s.begins.splice(at, 0, band.begin);
    }
  }
  for (const { ends, begins } of series.values()) {
    for (let i = 1; i < ends.length; i++) ends[i] = Math.max(ends[i], ends[i - 1]);
    for (let i = begins.length - 2; i >= 0; i--) begins[i] = Math.min(begins[i], begins[i + 1]);
  }
  const placed = cuts.flatMap((cut) => {
    const s = series.get(cut.process + cut.tag);
    if (!s || cut.level < s.levels[0]) return []; // it lies well before all that is shown
    let [low, high] = [0, s.levels.length];
    while (low < high) s.levels[(low + high) >> 1] < cut.level ? (low = ((low + high) >> 1) + 1) : (high = (low + high) >> 1);
    const [before, after] = [s.ends[low - 1] ?? s.begins[0] - margin, s.begins[low] ?? s.ends[low - 1] + margin];
    return [{ ...cut, x: (before + after) / 2 }];
  });
  return placed.sort((a, b) => a.x - b.x);
}

/** Returns the cuts near the plot, and no more of them than can be told apart. @param {Picture} picture */
export function cutsInView({ cuts, camera, cut }) {
  /** @type {Map<string, number>} */
  const last = new Map();
  return cuts.filter((c) => {
    const [x, series] = [camera.x(c.x), c.process + c.tag];
    if (c.key === cut) return true;
    if (x < camera.gutter - 200 || x > camera.width + 200 || x - (last.get(series) ?? -Infinity) < 7) return false;
    last.set(series, x);
    return true;
  });
}

/** @param {Frame} frame @param {Cut} cut */
const colorOfCut = ({ theme }, cut) => (cut.kind === "checkpoint" ? theme.epoch : cut.kind === "snapshot" ? theme.cut : theme.accent);

/**
 * Returns the pixels between which a cut crosses a row: one, as near to its own as the events allow.
 * In a fold it may take two, since the goroutines there are cut at different places.
 * @param {Frame} frame @param {Cut & {x: number}} cut @param {Line} line
 */
function crossing({ camera }, cut, line) {
  let [left, right] = [-Infinity, Infinity];
  for (const mark of line.marks) {
    if ((mark.tags?.[cut.tag] ?? 0) < cut.level) left = Math.max(left, camera.x(mark.x));
    else right = Math.min(right, camera.x(mark.x));
  }
  if (left > right) return [right - 3, left + 3];
  const margin = Math.min(camera.wall ? 12 : camera.scale / 2, (right - left) / 2);
  const x = clamp(camera.x(cut.x), left + margin, right - margin);
  return [x, x];
}

/** @param {Frame} frame */
export function paintCuts(frame) {
  const { context, camera, rows } = frame;
  const cuts = cutsInView(frame);
  for (const cut of cuts) {
    const chosen = cut.key === frame.cut;
    if (cuts.length > 40 && !chosen) continue; // the ruler still has their ticks
    const lines = frame.lines.filter((line) => cut.process < 0 || rows.process(line.index) === cut.process);
    const reach = camera.rowHeight * 0.3;
    const points = lines.map((line) => ({ y: line.y, ends: crossing(frame, cut, line) }));
    context.strokeStyle = context.fillStyle = colorOfCut(frame, cut);
    context.globalAlpha = 0.12;
    for (const { y, ends } of points) context.fillRect(ends[0], y - reach, ends[1] - ends[0], 2 * reach);
    context.globalAlpha = chosen ? 1 : cuts.length > 12 ? 0.4 : 0.75;
    context.lineWidth = chosen ? 2.2 : 1.3;
    context.setLineDash(cut.kind === "checkpoint" ? [2, 4] : []);
    context.beginPath();
    if (lines[0] === frame.lines[0]) context.moveTo(camera.x(cut.x), RULER);
    for (const { y, ends } of points) {
      const x = clamp(camera.x(cut.x), ends[0], ends[1]);
      context.lineTo(x, y - reach);
      context.lineTo(x, y + reach);
    }
    context.stroke();
  }
}

/** Returns the boxes of the cuts' flags in the ruler. Where they crowd, some are only ticks, epochs first. @param {Picture} picture @param {(text: string) => number} measure */
function flagsOf(picture, measure) {
  const { camera } = picture;
  const cuts = cutsInView(picture).filter((cut) => camera.x(cut.x) >= camera.gutter && camera.x(cut.x) <= camera.width);
  const short = cuts.length * 130 > camera.plotWidth;
  /** @param {Cut} cut */
  const rank = (cut) => (cut.key === picture.cut ? 2 : Number(cut.kind !== "checkpoint"));
  /** @type {{cut: Cut, x: number, text: string, width: number}[]} */
  const flags = [];
  for (const cut of cuts.sort((a, b) => rank(b) - rank(a))) {
    const text = short && rank(cut) < 2 ? cut.name.replace(/^(\w)\w* (\d+)$/, (_, letter, n) => letter.toUpperCase() + n) : cut.name;
    const [x, width] = [camera.x(cut.x), measure(text) + 12];
    const fits = flags.every((flag) => !flag.text || Math.abs(flag.x - x) >= (flag.width + width) / 2 + 3);
    flags.push({ cut, x, text: fits ? text : "", width });
  }
  return flags.reverse();
}

/** @param {Frame} frame */
export function paintCutFlags(frame) {
  const { context, theme } = frame;
  context.font = `600 10px ${theme.sans}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const { cut, x, text, width } of flagsOf(frame, (text) => widthOf(context, text))) {
    context.fillStyle = colorOfCut(frame, cut);
    if (!text) {
      context.fillRect(x - 0.75, RULER - 4, 1.5, 4);
      continue;
    }
    context.beginPath();
    context.roundRect(x - width / 2, RULER - 21, width, 16, 5);
    context.rect(x - 0.75, RULER - 6, 1.5, 6);
    context.fill();
    context.fillStyle = theme.paper;
    context.fillText(text, x, RULER - 12.5);
  }
}

/** Outlines the events of each atomic group, by a thick soft line through them. @param {Frame} frame */
export function paintGroups({ context, camera, theme, lines, groups, detail, scene }) {
  if (!groups || (!camera.wall && scene.bin > 1)) return;
  /** @type {Map<number, number[][]>} */
  const members = new Map();
  for (const { marks, y } of lines) {
    for (const mark of marks) {
      const group = mark.tags?.group;
      if (group) members.get(group)?.push([camera.x(mark.x), y]) ?? members.set(group, [[camera.x(mark.x), y]]);
    }
  }
  context.lineWidth = clamp(camera.wall ? 16 : camera.scale * 0.6, 6, 22);
  context.strokeStyle = context.fillStyle = theme.sync;
  for (const [group, points] of members) {
    if (points.length < 2) continue;
    context.globalAlpha = group === detail?.tags?.group ? 0.36 : 0.15;
    context.beginPath();
    for (const [x, y] of points.sort((a, b) => a[0] - b[0])) context.lineTo(x, y);
    context.stroke();
  }
}
