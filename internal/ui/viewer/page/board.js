// The views other than the diagram: a graph or a tree, each part of which leads down to events.

/** @import {App} from "./app.js" */
/** @import {Branch, Graph, Tree} from "./types.js" */

import { byID, h, put } from "./dom.js";
import { basePos, clamp } from "./format.js";
import { drawGraph } from "./graph.js";

/** A tree begins with so many of its levels open. */
const OPEN_DEPTH = 4;
/** The least scale at which a graph begins. */
const READABLE = 0.66;

/** @param {App} app */
export async function renderBoard(app) {
  const [board, { variant }] = [byID("board"), app.state.values];
  const view = app.view + (variant && "/" + variant);
  if (!app.changed("board", view)) return;
  put(board, h("p.placeholder", {}, "Working it out…"));
  try {
    const content = /** @type {Graph | Tree} */ (await app.resource(view));
    if ("roots" in content) showTree(app, board, content);
    else showGraph(app, board, content);
  } catch (error) {
    app.seen.delete("board");
    put(board, h("p.placeholder", {}, error instanceof Error ? error.message : String(error)));
  }
}

/** @param {{title: string, about: string}} content @param {...import("./dom.js").Child} controls */
const heading = ({ title, about }, ...controls) => h("div.toolbar", {}, h("h2", {}, title), h("span.muted.about", { title: about }, about), h("span.spacer"), ...controls);

/** @param {App} app @param {HTMLElement} board @param {Graph} graph */
function showGraph(app, board, graph) {
  const variants = graph.variants && h("div.segments", { role: "group" }, graph.variants.map(([name, text]) => {
    const variant = name.split("/")[1] ?? "";
    return h("button.toggle", { "aria-pressed": String(variant === app.state.values.variant), click: () => app.state.go({ variant }) }, text);
  }));
  if (graph.nodes.length === 0) {
    put(board, heading(graph, variants), h("p.placeholder", {}, graph.note));
    return;
  }
  const { element, width, height } = drawGraph(app, graph);
  const sheet = h("div.sheet", { tabindex: 0, "aria-label": graph.title }, element);
  let scale = 1;
  /** @param {number} wanted */
  const zoom = (wanted) => {
    const [x, y] = [(sheet.scrollLeft + sheet.clientWidth / 2) / scale, (sheet.scrollTop + sheet.clientHeight / 2) / scale];
    scale = clamp(wanted, 0.05, 2);
    element.setAttribute("width", String(width * scale));
    element.setAttribute("height", String(height * scale));
    sheet.scrollTo(x * scale - sheet.clientWidth / 2, y * scale - sheet.clientHeight / 2);
  };
  const fitting = () => Math.min(1.15, (sheet.clientWidth - 20) / width, (sheet.clientHeight - 20) / height);
  /** @param {string} text @param {string} title @param {() => number} wanted */
  const button = (text, title, wanted) => h("button.quiet", { title, "aria-label": title, click: () => zoom(wanted()) }, text);
  put(board, heading(graph, variants, button("−", "Zoom out", () => scale / 1.3), button("+", "Zoom in", () => scale * 1.3), button("Fit", "Fit the graph", fitting)),
    graph.note && h("p.doubt.banner", {}, graph.note), sheet);
  // A graph that would be too small to read as a whole is fitted by its width, and scrolls.
  zoom(fitting() >= READABLE ? fitting() : clamp((sheet.clientWidth - 20) / width, READABLE, 0.9));
  sheet.scrollTo((sheet.scrollWidth - sheet.clientWidth) / 2, 0);

  sheet.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(scale * Math.exp(-clamp(event.deltaY, -30, 30) / 150));
  }, { passive: false });
  sheet.addEventListener("pointermove", (event) => event.buttons === 1 && event.pointerType === "mouse" && sheet.scrollBy(-event.movementX, -event.movementY));
}

/** @param {App} app @param {HTMLElement} board @param {Tree} tree */
function showTree(app, board, tree) {
  /** @param {Branch} branch @param {number} depth @returns {HTMLElement} */
  const draw = (branch, depth) => {
    const text = [branch.kind && h("span.kind", {}, branch.kind), h("b", {}, branch.label), branch.count && h("span.who", {}, branch.count),
      branch.source && h("code", {}, branch.source), h("span.pos", { title: branch.pos }, basePos(branch.pos))];
    const classes = "event" + (branch.failed ? " failed" : "");
    const line = branch.link.event || branch.link.search ? app.anchor(app.destination(branch.link), { class: classes }, text) : h("div", { class: classes }, text);
    if (!branch.children?.length) return h("div.leaf", {}, line);
    return h("details", { open: depth < OPEN_DEPTH || !!branch.failed }, h("summary", {}, line), branch.children.map((child) => draw(child, depth + 1)));
  };
  put(board, heading(tree, h("span.badge." + (tree.failed ? "alarm" : "good"), {}, tree.failed ? "does not match" : "matches")),
    h("div.tree", {},
      tree.problems.map(({ title, pos, lines }) =>
        h("div.problem", {}, h("div.line", {}, h("h3", {}, title), h("span.pos", { title: pos }, basePos(pos))), lines.map((line, i) => draw(line, i === 0 ? 0 : OPEN_DEPTH)))),
      tree.notes.map((note) => h("p.doubt", {}, note)),
      tree.roots.map((root) => draw(root, 0))));
}
