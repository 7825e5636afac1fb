// Draws a graph as SVG whose nodes and edges are links.

/** @import {App} from "./app.js" */
/** @import {Graph, GraphEdge, GraphNode, Link} from "./types.js" */
/** @import {Box, Point} from "./graph-layout.js" */

import { svg } from "./dom.js";
import { shorten } from "./format.js";
import { layOut } from "./graph-layout.js";
import { hueClass, readTheme } from "./theme.js";

const MAX_LETTERS = 56;
const LINE = 16;

/** @param {string} text */
const short = (text) => shorten(text, MAX_LETTERS);

/** @param {App} app @param {Graph} graph */
export function drawGraph(app, graph) {
  const { sans } = readTheme();
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  /** @param {string} font @param {string} text */
  const measure = (font, text) => ((context.font = `${font} ${sans}`), context.measureText(short(text)).width);
  const sizes = graph.nodes.map(({ label, details = [], round }) => ({
    width: Math.max(60, measure("600 13px", label), ...details.map((line) => measure("11px", line))) + (round ? 44 : 28),
    height: 36 + LINE * details.length,
  }));
  const { boxes, routes, width, height } = layOut(sizes, graph.edges.map((edge) => ({ ...edge, width: measure("11px", edge.label ?? "") + 10 })));
  const heaviest = Math.max(2, ...graph.edges.map((edge) => edge.weight ?? 1));
  /** @param {Link | undefined} link @param {string} classes @param {...(SVGElement | false | "" | undefined)} children */
  const linked = (link, classes, ...children) =>
    svg(link?.event || link?.search ? "a" : "g", { class: classes, ...(link?.event || link?.search ? app.linking(app.destination(link)) : {}) }, ...children);
  const element = svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "graph" },
    graph.edges.map((edge, i) => linked(edge.link, classesOf("edge", edge), ...drawEdge(edge, routes[i], heaviest))),
    graph.nodes.map((node, i) => linked(node.link, classesOf(node.round ? "node round" : "node", node), ...drawNode(node, boxes[i]))),
    graph.edges.map((edge, i) => edge.label && linked(edge.link, classesOf("edge-label", edge), svg("text", { ...routes[i].label }, short(edge.label)))));
  return { element, width, height };
}

/** @param {string} base @param {GraphNode | GraphEdge} part */
const classesOf = (base, part) => [base, hueClass(part.hue), part.alarm && "alarm", "odd" in part && "warning"].filter(Boolean).join(" ");

/** @param {GraphNode} node @param {Box} box */
function drawNode({ label, details = [], round }, { x, y, width, height }) {
  const top = y - height / 2;
  return [
    svg("title", {}, [label, ...details].join("\n")),
    svg("rect", { x: x - width / 2, y: top, width, height, rx: round ? Math.min(26, height / 2) : 7 }),
    svg("text", { x, y: top + 18, class: "name" }, short(label)),
    ...details.map((line, i) => svg("text", { x, y: top + 19 + LINE * (i + 1) }, short(line))),
  ];
}

/** @param {GraphEdge} edge @param {{path: string, tip: Point, toward: Point}} route @param {number} heaviest */
function drawEdge(edge, { path, tip, toward }, heaviest) {
  const width = edge.alarm ? 2 : 1.3 + (2.2 * Math.log(edge.weight ?? 1)) / Math.log(heaviest);
  const angle = (Math.atan2(toward.y, toward.x) * 180) / Math.PI;
  return [
    svg("path", { d: path, class: "wire", "stroke-width": width }),
    svg("path", { d: "M0 0L-10 4.600V-4.600z", class: "head", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
  ];
}
