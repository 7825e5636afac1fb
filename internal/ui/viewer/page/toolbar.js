// The header, and the controls around the diagram.

/** @import {App} from "./app.js" */

import { byID, copy, h, put, redraw } from "./dom.js";
import { number } from "./format.js";
import { showHelp } from "./keys.js";
import { items, toggled } from "./state.js";

/** @type {Record<string, string>} */
const viewNames = { "": "Timeline", flow: "Flow", groups: "Groups", waits: "Wait-for", match: "Match" };

/** The categories that can be hidden. @type {Record<string, string>} */
const categoryNames = { channel: "Channels", network: "Network", lock: "Locks", sync: "Sync", time: "Time", call: "Calls", library: "Library calls", other: "Other" };

/** @type {Record<string, string>} */
const layerNames = { snapshot: "Snapshots", checkpoint: "Checkpoints", cut: "Cuts", group: "Groups" };

/** Returns the tone and the text of the run's badge. A child process may fail while its test passes. @param {import("./types.js").Run} run */
function verdictOf({ findings, processes }) {
  const [finding, failed] = [findings.find((f) => !f.warning), processes.filter((p) => !p.succeeded)];
  if (finding) return ["alarm", finding.kind];
  if (failed.length === 0) return ["good", processes[0].ending];
  return failed.length === processes.length ? ["alarm", failed[0].ending] : ["warning", `${number(failed.length)} did not succeed`];
}

/** @param {App} app */
export function setUpToolbars(app) {
  const { run, state } = app;
  const [first] = run.processes;
  const title = run.processes.length === 1 ? first.id : number(run.processes.length) + " processes";
  document.title = `${title} · ddgen`;
  put(byID("title"), title).title = run.name;
  const [tone, verdict] = verdictOf(run);
  put(byID("outcome"), h("span.badge." + tone, { title: verdict }, verdict));
  byID("show-help").addEventListener("click", showHelp);
  byID("copy-link").addEventListener("click", () => {
    state.write();
    copy(location.href);
  });

  const input = /** @type {HTMLInputElement} */ (byID("search"));
  input.addEventListener("input", () => state.set({ search: input.value }));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    if (event.key === "Escape") state.set({ search: "" });
    else app.settled().then(() => app.player.stepFound(event.shiftKey));
    app.diagram.canvas.focus();
  });
}

/** @param {string} key @param {string} text @param {boolean} pressed @param {() => unknown} click @param {string} [title] */
const toggle = (key, text, pressed, click, title) => h("button.toggle", { "data-key": key, "aria-pressed": String(pressed), click, title }, text);

/** @param {App} app */
export function renderToolbars(app) {
  const { run, state, state: { values } } = app;
  redraw(byID("tabs"), app.views.map((view) => app.anchor({ view, variant: "" }, { "data-key": view || "timeline", "aria-current": view === app.view && "page" }, viewNames[view])));
  byID("timeline").hidden = app.view !== "";
  byID("board").hidden = app.view === "";
  const input = /** @type {HTMLInputElement} */ (byID("search"));
  if (input.value !== values.search) input.value = values.search;

  put(byID("filters"), values.only && h("button.chip", { title: "Remove this filter", click: () => state.set({ only: "" }) }, h("span", {}, "Only ", h("code", {}, values.only)), "×"));
  const categories = Object.keys(categoryNames).filter((category) => run.shapes.some((shape) => shape.category === category && (!shape.folded || values.unfold)));
  redraw(byID("categories"), categories.length > 1 && categories.map((category) =>
    toggle(category, categoryNames[category], !items(values.hide).includes(category), () => state.set({ hide: toggled(values.hide, category) }), "Show or hide these events")));

  const wall = toggle("wall", "Wall", app.diagram.lens.wall, () => state.set({ clock: "wall" }), run.wall ? "Wall time (t)" : "This run has no recorded times");
  wall.toggleAttribute("disabled", !run.wall);
  redraw(byID("clocks"), toggle("logical", "Logical", !app.diagram.lens.wall, () => state.set({ clock: "" }), "Logical time (t)"), wall);

  const layers = Object.keys(layerNames).filter((layer) => (layer === "group" ? run.views.includes("groups") : app.cuts.some((cut) => cut.kind === layer)));
  const foldable = run.folds.some((fold) => fold.count > 1);
  redraw(
    byID("layers"),
    layers.map((layer) => toggle(layer, layerNames[layer], app.shows(layer), () => state.set({ layers: toggled(values.layers, layer) }), "Draw these on the diagram")),
    run.libraries?.unfolds && toggle("unfold", "Libraries", !!values.unfold, () => app.flipLibraries(), "Unfold what happens inside libraries (U)"),
    foldable && toggle("fold", "Fold", app.isFolded(), () => app.flipAll(), "Fold alike goroutines into one row (F)"),
    h("button.quiet", { "data-key": "fit", title: "Fit the whole run (0)", click: () => app.fit() }, "Fit"),
  );
}
