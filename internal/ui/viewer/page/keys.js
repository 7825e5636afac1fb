// The keyboard, and the help that lists it.

/** @import {App} from "./app.js" */

import { byID, h, put } from "./dom.js";

/** @typedef {[keys: string[], shown: string, does: string, act: (app: App, which: number) => unknown]} Binding */

/** @param {App} app @param {(camera: import("./camera.js").Camera) => void} change */
function look({ diagram }, change) {
  change(diagram.camera);
  diagram.moved();
}

/** The keys of the diagram. @type {Binding[]} */
const diagramKeys = [
  [["ArrowLeft", "ArrowRight"], "← →", "Previous, next event", (app, i) => app.player.step({ backward: i === 0 })],
  [["Shift+ArrowLeft", "Shift+ArrowRight"], "⇧← ⇧→", "The same, within the goroutine", (app, i) => app.player.stepWithin(i === 0)],
  [["ArrowUp", "ArrowDown"], "↑ ↓", "Nearest event in the row above, below", (app, i) => app.player.changeRow(i ? 1 : -1)],
  [["[", "]"], "[ ]", "Follow the arrow back, forward", (app, i) => app.player.follow(i === 0)],
  [["Home", "End"], "Home End", "First, last event", (app, i) => app.player.jump(i === 1)],
  [[" "], "Space", "Play, pause", (app) => app.player.toggle()],
  [["n", "N"], "n N", "Next, previous match", (app, i) => app.player.stepFound(i === 1)],
  [["w", "s", "+", "-", "="], "w s", "Zoom in, out", (app, i) => look(app, (c) => c.zoom(i % 2 ? 1 / 1.6 : 1.6, app.detail && app.isInView() ? c.x(app.detail.x) : undefined))],
  [["a", "d"], "a d", "Pan left, right", (app, i) => look(app, (c) => c.pan((i ? 0.2 : -0.2) * c.plotWidth, 0))],
  [["PageUp", "PageDown"], "PgUp PgDn", "Scroll the rows", (app, i) => look(app, (c) => c.pan(0, (i ? 0.8 : -0.8) * c.height))],
  [["0"], "0", "Fit the whole run", (app) => look(app, (c) => c.fit())],
  [["f", "F"], "f F", "Fold or unfold these goroutines, all", (app, i) => (i ? app.flipAll() : app.detail && app.flipFold(app.diagram.rows.ofLane[app.detail.lane]))],
  [["u", "U"], "u U", "Unfold this call into a library; unfold or fold all libraries", (app, i) => (i ? app.flipLibraries() : app.detail?.events && app.unfoldCall(app.detail.id))],
  [["t"], "t", "Logical or wall time", (app) => app.run.wall && app.state.set({ clock: app.state.values.clock ? "" : "wall" })],
];

/** The keys of every view. @type {Binding[]} */
const pageKeys = [
  [["/"], "/", "Search", (app) => app.focusSearch()],
  [["1", "2", "3", "4", "5"], "1 … 5", "Views", (app, i) => i < app.views.length && app.state.go({ view: app.views[i], variant: "" })],
  [["Escape"], "Esc", "Clear the selection, then the search", (app) => app.dismiss()],
  [["?"], "?", "This help", () => showHelp()],
];

const searchHelp = [
  ["jobs", "In a name, a position, a source line or a value"],
  ["main.2@7", "The id of an event, a goroutine or an object"],
  ["kind:send,recv", "Any of these kinds"],
  ["goroutine:worker", "By function or id; also test: and process:"],
  ["object:jobs", "By name, id, or where it was made"],
  ["pos:main.go:12", "By file, or file and line"],
  ['value:"a b"', "In a value that the trace holds"],
  ["is:foreign", "Also failed, unreceived, channel, lock, library…"],
  ["epoch:3-5", "Also snapshot: and group:"],
  ["match:Round[2]", "An abstract event of the match tree"],
  ["-kind:lock", "Anything but"],
];

export function showHelp() {
  const dialog = /** @type {HTMLDialogElement} */ (byID("help"));
  /** @param {string} title @param {[Node[], string][]} rows */
  const table = (title, rows) => h("section", {}, h("h2", {}, title), h("dl", {}, rows.flatMap(([term, text]) => [h("dt", {}, term), h("dd", {}, text)])));
  put(
    dialog,
    table("Keys", [...diagramKeys, ...pageKeys].map(([, shown, does]) => [shown.split(" ").map((key) => (key === "…" ? h("span", {}, key) : h("kbd", {}, key))), does])),
    h("div", {},
      table("Search: an event must meet every word", searchHelp.map(([word, does]) => [[h("code", {}, word)], does])),
      table("Mouse", [["Drag", "Pan"], ["Ctrl + wheel", "Zoom; so does a double click"], ["Click a name", "Fold or unfold"]].map(([what, does]) => [[h("span", {}, what)], does])),
    ),
    h("form", { method: "dialog" }, h("button", {}, "Close")),
  );
  dialog.showModal();
}

/** @param {App} app */
export function listenToKeys(app) {
  addEventListener("keydown", (event) => {
    const target = event.target instanceof Element ? event.target : document.body;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || target.closest("input, dialog")) return;
    if (event.key === " " && target.closest("button, summary")) return;
    const pressed = event.shiftKey && event.key.startsWith("Arrow") ? "Shift+" + event.key : event.key;
    const binding = [...(app.view ? [] : diagramKeys), ...pageKeys].find(([keys]) => keys.includes(pressed));
    if (!binding) return;
    event.preventDefault();
    binding[3](app, binding[0].indexOf(pressed));
  });
}
