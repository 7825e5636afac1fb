// Places the nodes of a graph. Each connected part is laid out alone: as a ring if it is a deadlock's cycle, or else in layers.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {Point & Size & {loop?: number}} Box Its middle, its size, and the room at its right for an edge to itself.
 * @typedef {{from: number, to: number, width: number, alarm?: boolean}} Edge Its width is that of its label.
 * @typedef {{through: (Point & {height?: number})[], label: Point}} Way
 * @typedef {{path: string, label: Point, tip: Point, toward: Point}} Route
 */

import { layOutLayers } from "./graph-layers.js";

const MARGIN = 36;
/** The length of an arrow's head, at which its line ends. */
const HEAD = 8;
/** Parts are set side by side up to this width. */
const SHELF = 1100;

/** @param {Size[]} sizes @param {Edge[]} edges */
export function layOut(sizes, edges) {
  const boxes = sizes.map((size) => ({ ...size, x: 0, y: 0, loop: 0 }));
  /** @type {Map<Edge, Route>} */
  const routes = new Map();
  let [left, top, width, height] = [MARGIN, MARGIN, 0, 0];
  for (const nodes of partsOf(sizes.length, edges)) {
    const own = edges.filter((edge) => nodes.includes(edge.from));
    const proper = own.filter((edge) => edge.from !== edge.to);
    const loops = own.filter((edge) => edge.from === edge.to);
    for (const edge of loops) boxes[edge.from].loop = 24 + edge.width;
    const ring = ringOf(proper);
    const ways = ring ? layOutRing(boxes, nodes, proper, ring) : layOutLayers(boxes, nodes, proper);
    const extents = [
      ...nodes.map((node) => boxes[node]),
      ...[...ways].flatMap(([edge, way]) => way.through.map((point) => ({ ...point, width: edge.width, height: 16 }))),
      ...loops.map((edge) => ({ ...boxes[edge.from], x: boxes[edge.from].x + 40 + edge.width })),
    ];
    const [minX, maxX] = [Math.min(...extents.map((b) => b.x - b.width / 2)), Math.max(...extents.map((b) => b.x + b.width / 2))];
    const [minY, maxY] = [Math.min(...extents.map((b) => b.y - b.height / 2)), Math.max(...extents.map((b) => b.y + b.height / 2))];
    if (left > MARGIN && left + maxX - minX > SHELF) [left, top] = [MARGIN, height + MARGIN / 2];
    for (const point of new Set([...nodes.map((node) => boxes[node]), ...[...ways.values()].flatMap((way) => [...way.through, way.label])])) {
      point.x += left - minX;
      point.y += top - minY;
    }
    for (const [edge, way] of ways) routes.set(edge, (ring ? curveThrough : flowThrough)(boxes[edge.from], boxes[edge.to], way));
    for (const edge of loops) routes.set(edge, loopOf(boxes[edge.from], edge));
    left += maxX - minX + 1.5 * MARGIN;
    [width, height] = [Math.max(width, left - MARGIN / 2), Math.max(height, top + maxY - minY + MARGIN)];
  }
  return { boxes, routes: edges.map((edge) => /** @type {Route} */ (routes.get(edge))), width, height };
}

/** Returns the connected parts, those with an alarm and then the largest first. @param {number} count @param {Edge[]} edges */
function partsOf(count, edges) {
  const partOf = Array.from({ length: count }, (_, node) => [node]);
  for (const { from, to } of edges) {
    const [kept, merged] = [partOf[from], partOf[to]];
    if (kept === merged) continue;
    kept.push(...merged);
    for (const node of merged) partOf[node] = kept;
  }
  const alarming = new Set(edges.filter((edge) => edge.alarm).map((edge) => partOf[edge.from]));
  return [...new Set(partOf)].map((part) => part.sort((a, b) => a - b)).sort((a, b) => Number(alarming.has(b)) - Number(alarming.has(a)) || b.length - a.length);
}

/** Returns the nodes of the alarming edges in the order of a walk along them, if there are such. @param {Edge[]} edges */
function ringOf(edges) {
  const alarming = edges.filter((edge) => edge.alarm);
  /** @type {number[]} */
  const ring = [];
  /** @param {number} node */
  const visit = (node) => {
    if (ring.includes(node)) return;
    ring.push(node);
    for (const edge of alarming) if (edge.from === node) visit(edge.to);
  };
  for (const edge of alarming) visit(edge.from);
  return ring.length >= 2 && ring.length <= 24 ? ring : null;
}

/** Sets a cycle on an ellipse, and the other nodes in columns to its sides. @param {Box[]} boxes @param {number[]} nodes @param {Edge[]} edges @param {number[]} ring */
function layOutRing(boxes, nodes, edges, ring) {
  const [widest, tallest] = [Math.max(...nodes.map((node) => boxes[node].width)), Math.max(...nodes.map((node) => boxes[node].height))];
  const radius = Math.max(0.9, ring.length / 5.8); // in nodes with the room for a label
  const [across, down] = [radius * (widest + 130), radius * (tallest + 66)];
  /** @type {Map<number, number>} */
  const depths = new Map();
  ring.forEach((node, i) => {
    const angle = (2 * Math.PI * i) / ring.length;
    Object.assign(boxes[node], { x: across * Math.sin(angle), y: -down * Math.cos(angle) });
    depths.set(node, 0);
  });
  /** @type {Box[]} */
  const placed = ring.map((node) => boxes[node]);
  for (const [node] of depths) {
    for (const other of edges.flatMap(({ from, to }) => (from === node ? [to] : to === node ? [from] : []))) {
      if (depths.has(other)) continue;
      depths.set(other, 1);
      const [box, anchor] = [boxes[other], boxes[node]];
      const beside = Math.abs(anchor.x) > across * 0.8 && Math.abs(anchor.y) < down * 0.5;
      Object.assign(box, beside ? { x: anchor.x + Math.sign(anchor.x) * 70, y: anchor.y + down + 70 } : { x: anchor.x, y: anchor.y + (Math.sign(anchor.y) || 1) * 125 });
      while (placed.some((b) => Math.abs(b.x - box.x) < (b.width + box.width) / 2 + 20 && Math.abs(b.y - box.y) < (b.height + box.height) / 2 + 20)) {
        box.x += anchor.x < -1 ? -20 : 20;
      }
      placed.push(box);
    }
  }
  return new Map(edges.map((edge) => {
    const [a, b] = [boxes[edge.from], boxes[edge.to]];
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    const bow = edges.some(({ from, to }) => from === edge.to && to === edge.from) ? 70 : edge.alarm ? length / (ring.length + 3) : 0;
    const middle = { x: (a.x + b.x) / 2 + (bow * (b.y - a.y)) / length, y: (a.y + b.y) / 2 - (bow * (b.x - a.x)) / length };
    return [edge, { through: [middle], label: middle }];
  }));
}

/** @param {Box} box @param {Point} point @param {number} margin */
const holds = (box, point, margin) => Math.abs(point.x - box.x) < box.width / 2 + margin && Math.abs(point.y - box.y) < box.height / 2 + margin;

/** Routes an edge as an arc through one point, from border to border. @param {Box} a @param {Box} b @param {Way} way @returns {Route} */
function curveThrough(a, b, { through: [middle] }) {
  const control = { x: 2 * middle.x - (a.x + b.x) / 2, y: 2 * middle.y - (a.y + b.y) / 2 };
  const all = Array.from({ length: 241 }, (_, i) => {
    const [t, u] = [i / 240, 1 - i / 240];
    return { x: u * u * a.x + 2 * t * u * control.x + t * t * b.x, y: u * u * a.y + 2 * t * u * control.y + t * t * b.y };
  });
  const outside = all.filter((point) => !holds(a, point, 1) && !holds(b, point, 2));
  const points = outside.length > 8 ? outside : all;
  const tip = points[points.length - 1];
  const line = points.filter((point) => Math.hypot(point.x - tip.x, point.y - tip.y) >= HEAD);
  const end = line[line.length - 1] ?? points[0];
  return { path: "M" + line.map((p) => `${p.x.toFixed(1)} ${p.y.toFixed(1)}`).join("L"), label: points[points.length >> 1], tip, toward: { x: tip.x - end.x, y: tip.y - end.y } };
}

/** Routes an edge up or down through the layers. @param {Box} a @param {Box} b @param {Way} way @returns {Route} */
function flowThrough(a, b, { through, label }) {
  const down = Math.sign(b.y - a.y);
  /** Edges spread along a border toward where they go. @param {Box} box @param {Point} next */
  const port = (box, next) => box.x + (box.width / 2 - 22) * Math.tanh((next.x - box.x) / (box.width * 0.8));
  const tip = { x: port(b, through[through.length - 1]), y: b.y - (down * b.height) / 2 };
  const passed = through.flatMap(({ x, y, height }) => (height ? [{ x, y: y - (down * height) / 2 }, { x, y: y + (down * height) / 2 }] : [{ x, y }]));
  const points = [{ x: port(a, through[0]), y: a.y + (down * a.height) / 2 }, ...passed, { x: tip.x, y: tip.y - down * HEAD }];
  // The harmonic mean of the slopes on either side keeps the curve from overshooting its points.
  const slopes = points.map((p, i) => {
    const [before, after] = [points[i - 1], points[i + 1]].map((q) => (q ? (q.x - p.x) / (q.y - p.y) : 0));
    return before * after > 0 ? (2 * before * after) / (before + after) : 0;
  });
  const curves = points.slice(1).map((p, i) => {
    const [o, reach] = [points[i], (p.y - points[i].y) * 0.42];
    return `C${o.x + slopes[i] * reach} ${o.y + reach} ${p.x - slopes[i + 1] * reach} ${p.y - reach} ${p.x} ${p.y}`;
  });
  return { path: `M${points[0].x} ${points[0].y}${curves.join("")}`, label, tip, toward: { x: 0, y: down } };
}

/** @param {Box} box @param {Edge} edge @returns {Route} */
function loopOf({ x, y, width }, edge) {
  const side = x + width / 2;
  return {
    path: `M${side} ${y - 9}C${side + 36} ${y - 22} ${side + 40} ${y + 14} ${side + HEAD} ${y + 9}`,
    label: { x: side + 34 + edge.width / 2, y }, tip: { x: side, y: y + 8 }, toward: { x: -1, y: -0.12 },
  };
}
