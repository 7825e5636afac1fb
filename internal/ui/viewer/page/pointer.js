// The mouse and fingers on the diagram: panning, zooming, picking and the tooltip.

/** @import {App} from "./app.js" */
/** @import {Picture} from "./paint.js" */

import { attempt } from "./activity.js";
import { RULER } from "./camera.js";
import { byID, h, put } from "./dom.js";
import { count, duration } from "./format.js";
import { glyphElement } from "./glyphs.js";
import { cutsInView } from "./paint-cuts.js";
import { linesOf } from "./paint.js";

/** Returns what lies at a pixel. @param {Picture} picture @param {number} x @param {number} y */
function pick(picture, x, y) {
  const { camera, rows } = picture;
  /** @template {{x: number}} T @param {T[]} things @param {number} reach */
  const nearest = (things, reach) =>
    things.filter((t) => Math.abs(camera.x(t.x) - x) <= reach).sort((a, b) => Math.abs(camera.x(a.x) - x) - Math.abs(camera.x(b.x) - x))[0];
  const row = camera.rowAt(y);
  if (y < RULER) return { cut: x > camera.gutter ? nearest(cutsInView(picture), 36) : undefined };
  if (x < camera.gutter) return { row: row < rows.length ? row : undefined };
  const line = linesOf(picture).find((line) => line.index === row && Math.abs(line.y - y) <= 22);
  const mark = line && nearest(line.marks, 12);
  return mark ? { mark, line } : { cut: nearest(cutsInView(picture), 4) };
}

/** @param {App} app @param {ReturnType<typeof pick>} picked */
function describe({ run, diagram }, { mark, line, cut, row }) {
  if (cut) return [h("b", {}, cut.name)];
  if (row !== undefined) {
    const [fold, members] = [run.folds[diagram.rows.fold[row]], diagram.rows.members[diagram.rows.fold[row]]];
    const hint = members > 1 && `Click to ${diagram.rows.span[row] > 1 ? "unfold" : "fold"} ${count(members, "alike goroutine")}`;
    return [h("b", {}, fold.name), fold.pos && h("div.pos", {}, "started at ", fold.pos), fold.test && h("div.muted", {}, "in ", fold.test), hint && h("div.muted", {}, hint)];
  }
  if (!mark || !line) return null;
  const shape = run.shapes[mark.shape];
  return [
    h("div.line", {}, glyphElement(shape), h("b", {}, shape.label), h("span.pos", {}, shape.pos)),
    shape.source && h("code", {}, shape.source),
    shape.inner && h("div.pos", {}, "in ", shape.inner),
    diagram.lens.wall && shape.category !== "wait" && h("div.muted", {}, mark.guessed ? `about ${duration(mark.x)}: its time was not recorded` : `at ${duration(mark.x, 100)}`),
    mark.count > 1 && h("div.muted", {}, `and ${count(mark.count - 1, "more event")} here; ${line.count > 1 ? "unfold or " : ""}zoom in`),
  ];
}

/** @param {App} app @param {number} x @param {number} y */
function hover(app, x, y) {
  const [tooltip, { canvas, camera, picture }] = [byID("tooltip"), app.diagram];
  const content = describe(app, pick(picture, x, y));
  canvas.style.cursor = content ? "pointer" : "";
  tooltip.hidden = !content;
  if (!content) return;
  put(tooltip, content);
  tooltip.style.left = Math.max(4, Math.min(x + 14, camera.width - tooltip.offsetWidth - 8)) + "px";
  tooltip.style.top = (y + 22 + tooltip.offsetHeight > camera.height ? y - 16 - tooltip.offsetHeight : y + 22) + "px";
}

/** @param {App} app @param {number} x @param {number} y */
function click(app, x, y) {
  const { diagram, state, source } = app;
  const { mark, cut, row } = pick(diagram.picture, x, y);
  app.player.pause();
  if (mark) attempt(async () => app.select((await source.detail({ ...diagram.lens, node: mark.node })).id));
  else if (cut) state.set({ cut: cut.key, event: "" });
  else if (row === undefined) state.set({ event: "", cut: "" });
  else if (diagram.rows.members[diagram.rows.fold[row]] > 1) app.flipFold(row);
  else attempt(() => app.player.enterRow(row, (diagram.camera.from + diagram.camera.to) / 2));
}

/** @param {App} app */
export function listenToPointer(app) {
  const { diagram } = app;
  const { canvas, camera } = diagram;
  /** The pointers that are down. @type {Map<number, {x: number, y: number}>} */
  const down = new Map();
  let [travel, scrolling] = [0, false];
  const moved = () => {
    byID("tooltip").hidden = true;
    diagram.moved();
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    [travel, scrolling] = [down.size > 1 ? Infinity : 0, event.offsetX > camera.width - 14 && camera.rows > camera.rowsInView];
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = down.get(pointerId);
    if (!last) return hover(app, x, y);
    const other = [...down.values()].find((point) => point !== last);
    down.set(pointerId, { x, y });
    travel += Math.abs(x - last.x) + Math.abs(y - last.y);
    if (travel < 4) return;
    if (other) camera.zoom(Math.max(20, Math.abs(x - other.x)) / Math.max(20, Math.abs(last.x - other.x)), other.x);
    else if (scrolling) camera.top = ((y - RULER) / (camera.height - RULER)) * camera.rows - camera.rowsInView / 2;
    else camera.pan(last.x - x, last.y - y);
    canvas.style.cursor = "grabbing";
    moved();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (down.delete(event.pointerId) && travel < 4) click(app, event.offsetX, event.offsetY);
    canvas.style.cursor = "";
  });
  canvas.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => (byID("tooltip").hidden = true));
  canvas.addEventListener("dblclick", (event) => {
    if (event.offsetX < camera.gutter) return;
    camera.zoom(event.shiftKey ? 1 / 4 : 4, event.offsetX);
    moved();
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    const scrolls = camera.rows > camera.rowsInView || Math.abs(dx) > Math.abs(dy);
    if (event.shiftKey) camera.pan(dx + dy, 0);
    else if (scrolls && !event.ctrlKey && !event.metaKey) camera.pan(dx, dy);
    else camera.zoom(Math.exp(-Math.sign(dy) * Math.min(0.4, Math.abs(dy) / 100)), Math.max(camera.gutter, event.offsetX));
    moved();
  }, { passive: false });
}
