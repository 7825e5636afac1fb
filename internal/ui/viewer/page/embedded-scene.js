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
  const found = window.search?.length ? index.matcher(window.search) : () => false;
  const rowOf = new Int32Array(index.run.goroutines).fill(-1);
  window.rows.forEach(([first, count], row) => rowOf.fill(row, first, first + count));
  const rows = window.rows.map(([first, count]) => rowFor(index, axis, light, first, count));
  const bins = rows.map(() => /** @type {Map<number, {node: number, count: number, light: number, found: boolean, hues: number[], rank: number}>} */ (new Map()));
  /** @type {[number, number][]} */
  const edges = [];

  for (const n of axis.nodes) {
    if (at[n] < window.from) continue;
    const row = rowOf[data.lane[n]];
    if (row >= 0 && at[n] <= window.to) {
      const [key, shape, matches] = [Math.floor(at[n] / window.bin), shapes[data.shape[n]], found(n)];
      const rank = light[n] === (PAST | FUTURE) ? 5 : matches ? 4 : shape.alarm || data.tags.checkpoint?.[n] ? 3 : shape.hue ? 2 : 1;
      const bin = bins[row].get(key) ?? { node: n, count: 0, light: 0, found: false, hues: [0, 0], rank };
      if (shape.hue) bin.hues = [Math.min(bin.hues[0] || shape.hue, shape.hue), Math.max(bin.hues[1], shape.hue)];
      if (rank > bin.rank) [bin.node, bin.rank] = [n, rank];
      [bin.count, bin.light, bin.found] = [bin.count + 1, bin.light | light[n], bin.found || matches];
      bins[row].set(key, bin);
    }
    if (window.bare) continue;
    for (const cause of [data.from[n], ...data.after[n]]) {
      if (cause < 0 || !shown[cause] || at[cause] > window.to || (row < 0 && rowOf[data.lane[cause]] < 0)) continue;
      if (cause === data.from[n] || (data.lane[cause] !== data.lane[n] && shapes[data.shape[cause]].kind !== "recv")) edges.push([cause, n]);
    }
    if (row >= 0 && rows[row].count === 1 && index.previous[n] >= 0 && (data.waited[n] > 0 || data.wants[n])) {
      const begin = Math.max(at[index.previous[n]], window.wall && data.waited[n] > 0 ? at[n] - data.waited[n] : -Infinity);
      if (begin <= window.to && at[n] - begin >= 2 * window.bin) rows[row].waits.push([begin, at[n]]);
    }
  }
  rows.forEach((row, i) => {
    row.marks = [...bins[i].values()].map(({ node, count, hues, light, found }) => /** @type {Mark} */ ({
      node, x: at[node], shape: data.shape[node], count, hues, light, found, guessed: window.wall && !data.time[node], tags: index.tagsOf(node),
    })).sort((a, b) => a.x - b.x);
  });

  let threshold = 2 ** 32;
  for (let count = edges.length; count > MAX_ARROWS; count >>= 1) threshold /= 2;
  /** @param {number} n */
  const end = (n) => ({ lane: data.lane[n], x: at[n], shape: data.shape[n], level: data.tags.snapshot?.[n] });
  /** @type {Arrow[]} */
  const arrows = edges.filter(([from, to]) => Math.imul(from + to, 2654435761) >>> 0 < threshold).map(([from, to]) => ({
    from: end(from), to: end(to), light: light[from] & light[to],
    message: from === data.from[to] || (shapes[data.shape[from]].kind === "net-write" && shapes[data.shape[to]].kind === "net-read"),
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
