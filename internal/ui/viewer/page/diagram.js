// The space-time diagram. It paints from the scene that it has, and asks for another when the camera nears that one's edge.

/** @import {Cut, Detail, Layout, Lens, Scene, Term, Window} from "./types.js" */
/** @import {App} from "./app.js" */
/** @import {Picture} from "./paint.js" */

import { eachFrame, latest } from "./activity.js";
import { Camera } from "./camera.js";
import { byID } from "./dom.js";
import { Minimap } from "./minimap.js";
import { placeCuts } from "./paint-cuts.js";
import { paint } from "./paint.js";
import { Rows } from "./rows.js";
import { items } from "./state.js";
import { contextOf, readTheme } from "./theme.js";

/** Rows that a scene has beyond those in view. */
const SPARE_ROWS = 12;

/** @type {Scene} */
const noScene = { bin: 1, rows: [], arrows: [], crossed: 0 };

export class Diagram {
  canvas = /** @type {HTMLCanvasElement} */ (byID("diagram"));
  camera = new Camera();
  theme = readTheme();
  scene = noScene;
  /** What the scene was asked for. @type {(Window & {top: number, bottom: number, of: Rows}) | null} */
  window = null;
  /** @type {Lens} */
  lens = { wall: false, only: [] };
  /** @type {Layout} */
  layout = { extent: 0, shown: 0, lanes: [], bands: [] };
  /** @type {Term[]} */
  search = [];
  /** @type {Detail | null} */
  detail = null;
  /** @type {(Cut & {x: number})[]} */
  cuts = [];
  /** @type {number | null} */
  progress = null;
  folding = "";

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.rows = new Rows(app.run, this.layout, "", new Set());
    this.minimap = new Minimap(this);
    this.repaint = eachFrame(() => this.paint());
    this.fetch = latest(() => this.load());
    this.measure();
    new ResizeObserver(() => this.measure() && this.moved()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.theme = readTheme();
      this.repaint();
    });
  }

  /** Takes the canvas's size, and reports whether it has a new one. A diagram that showed the whole run still does. */
  measure() {
    const { camera, canvas: { clientWidth: width, clientHeight: height } } = this;
    if (width === 0 || (width === camera.width && height === camera.height)) return false;
    const whole = camera.scale <= camera.fitting;
    Object.assign(camera, { width, height });
    if (whole) camera.fit();
    return true;
  }

  /** @param {Lens} lens @param {Layout} layout */
  setLayout(lens, layout) {
    if (JSON.stringify(lens) !== JSON.stringify(this.lens)) this.scene = noScene;
    Object.assign(this, { lens, layout, window: null, folding: "" });
    Object.assign(this.camera, { extent: layout.extent, wall: lens.wall });
    byID("empty").hidden = layout.shown > 0;
  }

  /** @param {Cut[]} cuts */
  setCuts(cuts) {
    this.cuts = placeCuts(cuts, this.layout.bands, this.lens.wall ? this.layout.extent / 200 : 1);
  }

  /** Lays out the rows as the state has them. The goroutine at the top stays there. */
  refold() {
    const { fold, flip } = this.app.state.values;
    if (this.folding === fold + "/" + flip) return;
    const top = this.rows.first[Math.floor(this.camera.top)] ?? 0;
    this.folding = fold + "/" + flip;
    this.rows = new Rows(this.app.run, this.layout, fold, new Set(items(flip).map(Number)));
    this.camera.rows = this.rows.length;
    this.camera.top = Math.max(0, this.rows.ofLane[top] ?? 0) + (this.camera.top % 1);
  }

  /** Is called after any change to the camera, or to what it looks at. */
  moved() {
    this.camera.settle();
    if (this.layout.shown > 0) this.app.state.note({ at: String(this.camera) });
    this.repaint();
    this.fetch();
    this.minimap.fetch();
  }

  /** Reports whether the scene is the right one, and reaches well past what is in view. */
  isCovered() {
    const { camera, window } = this;
    const [margin, [top, bottom]] = [(camera.to - camera.from) / 5, camera.rowRange(3)];
    return (
      window !== null && window.of === this.rows && window.bin === camera.bin && window.search === this.search &&
      window.selected === this.detail?.id && window.from <= camera.from - margin && window.to >= camera.to + margin &&
      window.top <= top && window.bottom >= bottom
    );
  }

  async load() {
    if (this.isCovered() || this.layout.shown === 0) return;
    const { camera, rows, lens } = this;
    const [margin, [top, bottom]] = [(camera.to - camera.from) / 2, camera.rowRange(SPARE_ROWS)];
    const window = {
      ...lens, from: camera.from - margin, to: camera.to + margin, bin: camera.bin, selected: this.detail?.id, search: this.search,
      rows: Array.from({ length: bottom - top }, (_, i) => rows.lanes(top + i)),
    };
    const scene = await this.app.source.scene(window);
    if (lens !== this.lens) return;
    Object.assign(this, { scene, window: { ...window, top, bottom, of: rows } });
    this.repaint();
  }

  /** @returns {Picture} */
  get picture() {
    const { app, theme, camera, rows, layout, scene, detail, progress, window } = this;
    return {
      run: app.run, theme, camera, rows, layout, scene, detail, progress,
      lit: !!detail && !!window?.selected, searching: this.search.length > 0 && !!window?.search?.length,
      cuts: this.cuts.filter((cut) => app.shows(cut.kind) || cut.key === app.state.values.cut), cut: app.state.values.cut,
      checkpoints: app.shows("checkpoint"), groups: app.shows("group"),
    };
  }

  paint() {
    if (this.canvas.clientWidth === 0) return;
    paint(contextOf(this.canvas), this.picture);
    this.minimap.paint();
    if (this.scene !== noScene && performance.getEntriesByName("first picture").length === 0) performance.mark("first picture");
  }
}
