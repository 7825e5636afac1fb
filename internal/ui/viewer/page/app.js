// Keeps the diagram, the boards and the panel in step with the state.

/** @import {Cut, Detail, Found, Link, Run, Source} from "./types.js" */
/** @import {Attributes, Child} from "./dom.js" */
/** @import {Values} from "./state.js" */

import { attempt, latest } from "./activity.js";
import { renderBoard } from "./board.js";
import { Diagram } from "./diagram.js";
import { byID, h, toast } from "./dom.js";
import { renderPanel } from "./panel.js";
import { Player } from "./player.js";
import { State, items, toggled } from "./state.js";
import { parseTerms } from "./terms.js";
import { renderToolbars } from "./toolbar.js";

/** How many matches the panel lists. */
const LISTED = 50;
/** How many calls can be unfolded one by one. */
const MAX_OPENED = 64;

export class App {
  /** @type {Detail | null} */ detail = null;
  /** @type {Found | null} */ found = null;
  /** @type {Cut[]} */ cuts = [];
  /** @type {Map<string, Promise<unknown>>} */ resources = new Map();
  /** What each part was last brought up to date with. @type {Map<string, string>} */ seen = new Map();
  /** @type {(() => void)[]} */ waiting = [];
  stale = false;
  updating = false;
  /** The next event or cut to be selected is one that the user has not seen, so the camera comes close to it. */
  approaching = true;

  /** @param {Source} source @param {Run} run */
  constructor(source, run) {
    this.source = source;
    this.run = run;
    this.views = ["", ...run.views];
    const update = latest(() => this.update());
    this.refresh = () => {
      this.stale = true;
      update();
    };
    this.state = new State(this.refresh);
    this.diagram = new Diagram(this);
    this.player = new Player(this);
  }

  start() {
    if (location.hash.length <= 1) this.state.read(this.run.start ?? "");
    this.refresh();
    attempt(async () => {
      await this.settled();
      this.cuts = /** @type {Cut[]} */ (await this.resource("cuts"));
      if (this.cuts.length > 0) this.refresh();
    });
  }

  get view() {
    return this.views.includes(this.state.values.view) ? this.state.values.view : "";
  }

  /** The part of the lens that says what is shown of libraries. */
  get unfolding() {
    const unfold = this.run.libraries?.unfolds ? this.state.values.unfold : "";
    return unfold === "all" ? { unfold: true, opened: [] } : { unfold: false, opened: items(unfold).map(decodeURIComponent) };
  }

  /** Unfolds the call that holds an event. The oldest gives way when there are too many. @param {string} id */
  unfoldCall(id) {
    this.state.set({ unfold: [...this.unfolding.opened, id].slice(-MAX_OPENED).map((each) => each.replace(/[%,]/g, encodeURIComponent)).join(",") });
  }

  /** Unfolds all libraries, or folds whatever is unfolded. */
  flipLibraries() {
    const { unfold, event } = this.state.values;
    if (!this.run.libraries?.unfolds) return;
    const shape = this.detail && this.run.shapes[this.detail.shape];
    this.state.set(unfold ? { unfold: "", event: shape?.folded && !shape.call ? "" : event } : { unfold: "all" });
  }

  /** @param {string} name */
  resource(name) {
    const resource = this.resources.get(name) ?? this.source.resource(name);
    this.resources.set(name, resource);
    resource.catch(() => this.resources.delete(name));
    return resource;
  }

  /** Reports whether what a part depends on has changed since it last asked. @param {string} part @param {...unknown} inputs */
  changed(part, ...inputs) {
    const [before, now] = [this.seen.get(part), JSON.stringify(inputs)];
    this.seen.set(part, now);
    return before !== now;
  }

  /** Resolves once the page shows its present state. @returns {Promise<void>} */
  settled() {
    return this.stale || this.updating ? new Promise((resolve) => this.waiting.push(resolve)) : Promise.resolve();
  }

  async update() {
    [this.stale, this.updating] = [false, true];
    try {
      renderToolbars(this);
      if (this.view) await renderBoard(this);
      else await this.updateDiagram({ ...this.state.values });
      renderToolbars(this);
      await renderPanel(this);
    } catch (error) {
      this.seen.clear();
      throw error;
    } finally {
      this.updating = false;
      if (!this.stale) for (const resolve of this.waiting.splice(0)) resolve();
    }
  }

  /** @param {Values} values */
  async updateDiagram(values) {
    const { run, source, diagram, state } = this;
    const [linked, hidden] = [state.arrived, items(values.hide).map((category) => ` -is:${category}`).join("")];
    state.arrived = false;
    const lens = { wall: run.wall && values.clock === "wall", only: parseTerms(run, values.only + hidden), ...this.unfolding };
    // The tags of groups exist once their views have been worked out.
    const words = `${values.only} ${values.search}`;
    if (this.shows("group") || /\b(group|pattern):/.test(words)) await this.resource("groups");
    if (/\bmolecule:/.test(words)) await this.resource("groups/molecules");

    const replaced = this.changed("lens", lens);
    if (this.changed("layout", lens, this.shows("group"), this.cuts.length)) diagram.setLayout(lens, await source.layout(lens));
    if (this.changed("cuts", lens, this.cuts.length)) diagram.setCuts(this.cuts);
    if (this.changed("detail", lens, values.event, this.shows("group"))) {
      this.detail = diagram.detail = values.event ? await source.detail({ ...lens, id: values.event }).catch((error) => (toast(error.message, true), null)) : null;
      if (this.detail?.folded) { // a link has led into a library
        this.approaching = true;
        return this.unfoldCall(this.detail.id);
      }
    }
    if (this.changed("search", values.search)) diagram.search = parseTerms(run, values.search);
    if (this.changed("found", lens, values.search)) {
      this.found = diagram.search.length > 0 ? await source.find({ ...lens, terms: diagram.search, limit: LISTED }) : null;
    }
    diagram.measure();
    diagram.refold();
    this.aim(values, linked, replaced);
    diagram.moved();
  }

  /** Moves the camera to what has just been chosen. @param {Values} values @param {boolean} linked @param {boolean} replaced */
  aim(values, linked, replaced) {
    const { camera, rows, layout, cuts } = this.diagram;
    const cut = cuts.find((c) => c.key === values.cut);
    const target = this.detail ?? cut ?? (this.approaching ? this.found?.events[0] : undefined);
    if (linked && camera.restore(values.at)) this.seen.set("aim", JSON.stringify([values.event, values.cut, !!values.cut]));
    else if (this.changed("aim", values.event, values.cut, !!cut) || replaced || linked || this.approaching) {
      const close = camera.scale > camera.fitting;
      if (replaced) camera.fit();
      if (target && (this.approaching || linked || (replaced && close) || (!this.detail && !close))) camera.approach(target.x, layout.shown);
      camera.settle();
      if (target) camera.reveal(target.x, "lane" in target ? rows.ofLane[target.lane] : -1);
    }
    this.approaching = false;
  }

  /** Reports whether a layer is drawn. Only groups are not by default. @param {string} layer */
  shows(layer) {
    return items(this.state.values.layers).includes(layer) === (layer === "group");
  }

  /** @param {string} id */
  select(id) {
    this.state.set({ event: id, cut: "" });
  }

  /**
   * Returns a link that changes the state. One that changes the view or the subject is a step in the browser's history.
   * @param {Partial<Values>} changes @param {Attributes} attributes @param {...(Child | Child[])} children
   */
  anchor(changes, attributes, ...children) {
    return h("a", { ...attributes, ...this.linking(changes) }, ...children);
  }

  /** Returns the attributes of such a link. @param {Partial<Values>} changes */
  linking(changes) {
    const leads = !!(changes.event || changes.cut || changes.search);
    /** @param {MouseEvent} event */
    const click = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.player.pause();
      this.approaching = leads;
      this.state.go(changes);
    };
    return { href: this.state.link(leads ? { ...changes, at: "" } : changes), click };
  }

  /** Returns the changes that lead from a board down to events. @param {Link} link @returns {Partial<Values>} */
  destination({ event = "", search = "" }) {
    const layers = this.view === "groups" && !this.shows("group") ? toggled(this.state.values.layers, "group") : this.state.values.layers;
    return { view: "", variant: "", event, search, cut: "", only: "", hide: "", layers };
  }

  isInView() {
    const { from, to } = this.diagram.camera;
    return !!this.detail && this.detail.x >= from && this.detail.x <= to;
  }

  isFolded() {
    return this.diagram.rows.open.includes(0);
  }

  /** @param {number} row */
  flipFold(row) {
    if (row >= 0) this.state.set({ flip: toggled(this.state.values.flip, String(this.diagram.rows.fold[row])) });
  }

  flipAll() {
    this.seen.delete("aim");
    this.state.set({ fold: this.isFolded() ? "none" : "all", flip: "" });
  }

  fit() {
    this.diagram.camera.fit();
    this.diagram.moved();
  }

  async focusSearch() {
    if (this.view) this.state.go({ view: "" });
    await this.settled();
    /** @type {HTMLInputElement} */ (byID("search")).select();
  }

  dismiss() {
    const { event, cut } = this.state.values;
    this.player.pause();
    this.state.set(event || cut ? { event: "", cut: "" } : { search: "" });
  }
}
