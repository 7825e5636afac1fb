// Lays a connected graph out in layers from the top down, after Sugiyama: turn round the edges that
// close cycles, rank the nodes, order each layer to cross little, and pull each node toward its neighbours.

/** @import {Box, Edge, Way} from "./graph-layout.js" */
/** @typedef {{box: Box, up: Cell[], down: Cell[]}} Cell A node, or a place at which an edge passes a layer. */

const GAP = 26;
const LAYER_GAP = 30;
const SWEEPS = 12;

/** Returns the nodes so that most edges lead forward: in reverse order of leaving a depth-first search. @param {number[]} nodes @param {Edge[]} edges */
function forwardOrder(nodes, edges) {
  /** @type {number[]} */
  const order = [];
  const seen = new Set();
  /** @param {number} node */
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const edge of edges) if (edge.from === node) visit(edge.to);
    order.unshift(node);
  };
  for (const node of [...nodes.filter((node) => !edges.some((edge) => edge.to === node)), ...nodes]) visit(node);
  return order;
}

/** @param {Box[]} boxes @param {number[]} nodes @param {Edge[]} edges @returns {Map<Edge, Way>} */
export function layOutLayers(boxes, nodes, edges) {
  const order = forwardOrder(nodes, edges);
  const spans = edges.map((edge) => (order.indexOf(edge.from) < order.indexOf(edge.to) ? [edge.from, edge.to] : [edge.to, edge.from]));
  // Nodes take the even ranks, and labels the odd ones between.
  /** @type {number[]} */
  const ranks = [];
  for (const node of order) ranks[node] = Math.max(0, ...spans.filter(([, to]) => to === node).map(([from]) => ranks[from] + 2));
  for (const node of [...order].reverse()) {
    const below = spans.filter(([from]) => from === node).map(([, to]) => ranks[to] - 2);
    if (below.length > spans.filter(([, to]) => to === node).length) ranks[node] = Math.min(...below);
  }

  /** @type {Cell[][]} */
  const layers = Array.from({ length: Math.max(...nodes.map((node) => ranks[node])) + 1 }, () => []);
  /** @param {number} rank @param {Box} box */
  const addCell = (rank, box) => layers[rank][layers[rank].push({ box, up: [], down: [] }) - 1];
  const cells = new Map(nodes.map((node) => [node, addCell(ranks[node], boxes[node])]));
  const ways = new Map(edges.map((edge, i) => {
    const [from, to] = spans[i];
    const labelled = ranks[from] + 1 + 2 * Math.floor((ranks[to] - ranks[from] - 1) / 4);
    const chain = [/** @type {Cell} */ (cells.get(from))];
    for (let rank = ranks[from] + 1; rank < ranks[to]; rank++) chain.push(addCell(rank, { x: 0, y: 0, width: rank === labelled ? edge.width : 0, height: 0 }));
    chain.push(/** @type {Cell} */ (cells.get(to)));
    chain.slice(1).forEach((cell, j) => (cell.up.push(chain[j]), chain[j].down.push(cell)));
    const through = chain.slice(1, -1).map((cell) => cell.box);
    const label = through[labelled - ranks[from] - 1];
    return [edge, { through: from === edge.from ? through : through.reverse(), label }];
  }));

  let y = 0;
  for (const layer of layers) {
    const height = Math.max(0, ...layer.map((cell) => cell.box.height));
    for (const cell of layer) cell.box.y = y + height / 2;
    // An edge that passes a layer of nodes goes straight through the whole of it.
    if (layer.some((cell) => boxes.includes(cell.box))) for (const cell of layer) if (!boxes.includes(cell.box)) cell.box.height = height;
    y += height + LAYER_GAP;
    pack(layer, layer.map(() => 0));
  }
  for (let sweep = 0; sweep < 2 * SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      const wishes = new Map(layer.map((cell) => [cell, meanOf(sweep >= SWEEPS ? [...cell.up, ...cell.down] : sweep % 2 ? cell.down : cell.up) ?? cell.box.x]));
      if (sweep < SWEEPS) layer.sort((a, b) => (wishes.get(a) ?? 0) - (wishes.get(b) ?? 0));
      pack(layer, layer.map((cell) => wishes.get(cell) ?? 0));
    }
  }
  return ways;
}

/** @param {Cell[]} cells */
const meanOf = (cells) => (cells.length > 0 ? cells.reduce((sum, cell) => sum + cell.box.x, 0) / cells.length : undefined);

/** Sets each cell as near to its wish as order and room allow. Neighbours that collide move as a block. @param {Cell[]} layer @param {number[]} wishes */
function pack(layer, wishes) {
  /** @type {number[]} */
  const offsets = [];
  /** @type {{sum: number, count: number}[]} */
  const blocks = [];
  layer.forEach(({ box }, i) => {
    offsets.push(i === 0 ? 0 : offsets[i - 1] + (layer[i - 1].box.width + box.width) / 2 + (layer[i - 1].box.loop ?? 0) + GAP);
    const block = { sum: wishes[i] - offsets[i], count: 1 };
    for (let last = blocks.at(-1); last && last.sum / last.count > block.sum / block.count; last = blocks.at(-1)) {
      block.sum += last.sum;
      block.count += last.count;
      blocks.pop();
    }
    blocks.push(block);
  });
  blocks.flatMap(({ sum, count }) => Array(count).fill(sum / count)).forEach((shift, i) => (layer[i].box.x = shift + offsets[i]));
}
