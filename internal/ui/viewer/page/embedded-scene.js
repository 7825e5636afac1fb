// What lies in a window of a file's events.

/** @import {Arrow, Mark, Row, Scene, Window} from "./types.js" */
/** @import {Axis, Index} from "./embedded-index.js" */

import { FUTURE, PAST } from "./types.js";

const MAX_ARROWS = 2500;

/** @param {Index} index @param {Window} window @returns {Scene} */
export function sceneOf(index, window) {
  const { data, run: { shapes } } = index;
  const [axis, light] = [index.axisOf(window), index.coneOf(index.lookup(window.selected))];
  const { at, shown } = axis;
  const found = window.search?.length ? index.matcher(axis.shape, window.search) : () => false;
  const rowOf = new Int32Array(index.run.goroutines).fill(-1);
  window.rows.forEach(([first, count], row) => rowOf.fill(row, first, first + count));
  const rows = window.rows.map(([first, count]) => rowFor(index, axis, light, first, count));
  const bins = rows.map(() => /** @type {Map<number, {node: number, count: number, light: number, found: boolean, hues: number[], rank: number}>} */ (new Map()));
  /** @type {{cause: number, tail: number, effect: number, message: boolean}[]} */
  const edges = [];

  for (const n of axis.nodes) {
    if (at[n] < window.from) continue;
    const row = rowOf[data.lane[n]];
    if (row >= 0 && at[n] <= window.to) {
      const [key, shape, matches] = [Math.floor(at[n] / window.bin), shapes[axis.shape[n]], found(n)];
      const rank = light[n] === (PAST | FUTURE) ? 5 : matches ? 4 : shape.alarm || data.tags.checkpoint?.[n] ? 3 : shape.hue ? 2 : 1;
      const bin = bins[row].get(key) ?? { node: n, count: 0, light: 0, found: false, hues: [0, 0], rank };
      if (shape.hue) bin.hues = [Math.min(bin.hues[0] || shape.hue, shape.hue), Math.max(bin.hues[1], shape.hue)];
      if (rank > bin.rank) [bin.node, bin.rank] = [n, rank];
      [bin.count, bin.light, bin.found] = [bin.count + 1, bin.light | light[n], bin.found || matches];
      bins[row].set(key, bin);
    }
    if (window.bare) continue;
    /** @param {number} cause @param {number} tail @param {boolean} message */
    const add = (cause, tail, message) => shown[cause] && at[tail] <= window.to && (row >= 0 || rowOf[data.lane[cause]] >= 0) && edges.push({ cause, tail, effect: n, message });
    const isCall = index.isCall(axis.shape, n);
    for (const cause of isCall ? [] : [data.from[n], ...data.after[n]]) {
      if (cause < 0 || index.isCall(axis.shape, cause)) continue;
      const { kind } = shapes[data.shape[cause]];
      if (cause === data.from[n]) add(cause, cause, true);
      else if (data.lane[cause] !== data.lane[n] && kind !== "recv") add(cause, cause, kind.endsWith("-write") && shapes[data.shape[n]].kind === kind.replace("write", "read"));
    }
    for (const { sender, tail } of index.passagesTo(axis, n)) add(sender, tail, true);
    let previous = index.previous[n];
    while (isCall && previous >= 0 && !axis.shape[previous]) previous = index.previous[previous];
    const waited = isCall ? data.calls[n].waited : data.waited[n];
    if (row >= 0 && rows[row].count === 1 && previous >= 0 && (waited > 0 || data.wants[n])) {
      const begin = Math.max(at[previous], window.wall && waited > 0 ? at[n] - waited : -Infinity);
      if (begin <= window.to && at[n] - begin >= 2 * window.bin) rows[row].waits.push([begin, at[n]]);
    }
  }
  rows.forEach((row, i) => {
    row.marks = [...bins[i].values()].map(({ node, count, hues, light, found }) => /** @type {Mark} */ ({
      node, x: at[node], shape: axis.shape[node], count, hues, light, found, guessed: window.wall && !data.time[node], tags: index.tagsOf(node),
    })).sort((a, b) => a.x - b.x);
  });

  let threshold = 2 ** 32;
  for (let count = edges.length; count > MAX_ARROWS; count >>= 1) threshold /= 2;
  /** @param {number} n @param {number} shape */
  const end = (n, shape) => ({ lane: data.lane[n], x: at[n], shape, level: data.tags.snapshot?.[n] });
  /** @type {Arrow[]} */
  const arrows = edges.filter(({ tail, effect }) => Math.imul(tail + effect, 2654435761) >>> 0 < threshold).map(({ cause, tail, effect, message }) => ({
    from: end(tail, axis.shape[cause]), to: end(effect, axis.shape[effect]), light: light[tail] & light[effect], message,
  }));
  return { bin: window.bin, rows, arrows, crossed: edges.length };
}

/** @param {Index} index @param {Axis} axis @param {Uint8Array} light @param {number} first @param {number} count @returns {Row} */
function rowFor(index, { at, extent }, light, first, count) {
  /** @type {Row} */
  const row = { first, count, begin: extent, end: 0, marks: [], waits: [] };
  if (count === 1) [row.name, row.id] = [index.data.lanes[first]?.name, index.data.lanes[first]?.id];
  for (let lane = first; lane < first + count; lane++) {
    const nodes = index.ofLane.get(lane);
    if (!nodes) continue;
    row.begin = Math.min(row.begin, at[nodes[0]]);
    row.end = Math.max(row.end, index.data.lanes[lane].running ? extent : at[nodes[nodes.length - 1]]);
    const [past, future] = [nodes.findLast((n) => light[n] & PAST), nodes.find((n) => light[n] & FUTURE)];
    if (past !== undefined) row.past = Math.max(row.past ?? -Infinity, at[past]);
    if (future !== undefined) row.future = Math.min(row.future ?? Infinity, at[future]);
  }
  return row;
}
