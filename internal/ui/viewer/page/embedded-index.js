// The graph of the events in a file: their ids, their places, and their causal cones.

/** @import {Lens, Run, Term} from "./types.js" */
/**
 * @typedef {{lanes: Record<number, {id: string, name: string, fold: number, running?: boolean, library?: boolean}>, objects: Record<number, {id: string, about: string}>,
 *   lane: number[], seq: number[], shape: number[], object: number[], from: number[], after: number[][], step: number[], wall: number[],
 *   lamport: number[], time: number[], waited: number[], tags: Record<string, number[]>, values: Record<number, string>,
 *   wants: Record<number, string[]>, parts: Record<string, {lane: number, first: number, last: number}[] | null>, vectors: boolean,
 *   calls: Record<number, {first: number, events: number, waited: number}>, passages: Record<number, {sender: number, tail: number}[]>,
 *   through: Record<number, number[]>, unfolds: boolean}} Extract
 * @typedef {{key: string, unfold: boolean, shape: number[], at: number[], shown: Uint8Array, nodes: number[], ordered: number[], extent: number}} Axis
 *   Its nodes are those that are shown; ordered has them by place.
 */

import { FUTURE, PAST } from "./types.js";

export class Index {
  /** Reports whether a tag cuts the run. @param {string} tag */
  static cuts = (tag) => tag === "snapshot" || tag === "epoch" || tag.startsWith("cut ");

  /** @param {Run} run @param {Extract} data */
  constructor(run, data) {
    this.run = run;
    this.data = data;
    this.nodes = data.lane.map((_, n) => n);
    /** @type {Map<number, number[]>} */
    this.ofLane = new Map(Object.keys(data.lanes).map((lane) => [Number(lane), []]));
    this.laneByID = new Map(Object.entries(data.lanes).map(([lane, { id }]) => [id, Number(lane)]));
    this.previous = this.nodes.map((n) => {
      const own = this.ofLane.get(data.lane[n]) ?? [];
      return own[own.push(n) - 2] ?? -1;
    });
    /** @type {Axis | null} */
    this.axis = null;
    this.cone = { apex: -1, light: new Uint8Array(this.nodes.length) };
  }

  /** @param {number} n */
  laneOf(n) {
    return this.data.lanes[this.data.lane[n]];
  }

  /** @param {number} n */
  idOf(n) {
    return `${this.laneOf(n).id}@${this.data.seq[n]}`;
  }

  /** In a run of one process, an id may have that process before it. @param {string} id */
  local(id) {
    const prefix = this.run.processes[0].id + "/";
    return this.run.processes.length === 1 && id.startsWith(prefix) && !this.laneByID.has(id.replace(/[@:].*/, "")) ? id.slice(prefix.length) : id;
  }

  /** Returns the node with an id, or -1. @param {string} [id] */
  lookup(id = "") {
    const [goroutine, seq] = this.local(id).split("@");
    return this.ofLane.get(this.laneByID.get(goroutine) ?? -1)?.find((n) => String(this.data.seq[n]) === seq) ?? -1;
  }

  /** Returns the numbers of a node under the tags that the diagram draws. @param {number} n */
  tagsOf(n) {
    const drawn = Object.entries(this.data.tags).filter(([tag, numbers]) => numbers[n] && (Index.cuts(tag) || tag === "group" || tag === "checkpoint"));
    return drawn.length > 0 ? Object.fromEntries(drawn.map(([tag, numbers]) => [tag, numbers[n]])) : undefined;
  }

  /** Returns the shape of a node while libraries are folded. @param {number} n */
  foldedShape(n) {
    const { folded, call = 0 } = this.run.shapes[this.data.shape[n]];
    return folded ? call : this.data.shape[n];
  }

  /** Returns the call that a node stands for, or else the folded events next to it. @param {number} n or -1 */
  foldAround(n) {
    if (n < 0 || !this.run.shapes[this.data.shape[n]].folded) return [];
    const nodes = this.ofLane.get(this.data.lane[n]) ?? [];
    if (this.foldedShape(n)) return nodes.filter((m) => m <= n && this.data.seq[m] >= this.data.calls[n].first);
    const [before, last] = [nodes.findLast((m) => m < n && this.foldedShape(m)) ?? -1, nodes.find((m) => m > n && this.foldedShape(m)) ?? Infinity];
    return nodes.filter((m) => before < m && m <= last);
  }

  /** Reports whether a node stands for a whole call. @param {number[]} shape of each node @param {number} n */
  isCall(shape, n) {
    return this.run.shapes[shape[n]].category === "library";
  }

  /** @param {Axis} axis @param {number} n */
  passagesTo(axis, n) {
    return (!axis.unfold && this.data.passages[n]) || [];
  }

  /** @param {number[]} shape of each node @param {Term[]} [terms] @returns {(n: number) => boolean} */
  matcher(shape, terms = []) {
    const { data } = this;
    const tests = terms.map(({ not, shapes, folds, ids = [], value, part = "", tag = "", low = 0, high = 0 }) => {
      const wanted = ids.map((id) => this.local(id));
      const [shapeSet, foldSet, nodes, valued] = [new Set(shapes), new Set(folds), new Set(ids.map((id) => this.lookup(id))), new Set()];
      for (const [n, text] of value ? Object.entries(data.values) : []) {
        if (text.toLowerCase().includes(value?.toLowerCase() ?? "")) valued.add(Number(n)).add(data.from[Number(n)]);
      }
      const numbers = Object.hasOwn(data.tags, tag) ? data.tags[tag] : null;
      const stretches = new Map((Object.hasOwn(data.parts, part) ? (data.parts[part] ?? []) : []).map((s) => [s.lane, s]));
      const isWithin = (/** @type {number} */ n, s = stretches.get(data.lane[n])) => !!s && s.first <= data.seq[n] && data.seq[n] <= s.last;
      return (/** @type {number} */ n) =>
        !!not !== (isWithin(n) || shapeSet.has(shape[n]) || foldSet.has(this.laneOf(n).fold) || nodes.has(n) ||
          wanted.includes(this.laneOf(n).id) || ((valued.has(n) || wanted.includes(data.objects[data.object[n]]?.id)) && !this.isCall(shape, n)) ||
          (!!numbers && low <= numbers[n] && numbers[n] <= high));
    });
    return (n) => shape[n] !== 0 && tests.every((test) => test(n));
  }

  /** @param {Lens} lens @returns {Axis} */
  axisOf({ wall, only, unfold = false, opened = [] }) {
    const key = JSON.stringify([wall, only, unfold, opened]);
    if (this.axis?.key === key) return this.axis;
    const shape = unfold ? this.data.shape : this.nodes.map((n) => this.foldedShape(n));
    for (const n of opened.flatMap((id) => this.foldAround(this.lookup(id)))) shape[n] = this.data.shape[n];
    const [nodes, shown] = [this.nodes.filter(this.matcher(shape, only)), new Uint8Array(this.nodes.length)];
    for (const n of nodes) shown[n] = 1;
    const at = wall ? this.data.wall : this.closeGaps(nodes);
    const ordered = [...nodes].sort((a, b) => at[a] - at[b] || a - b);
    return (this.axis = { key, unfold, shape, at: at ?? [], shown, nodes, ordered, extent: this.nodes.reduce((most, n) => Math.max(most, at[n]), 0) });
  }

  /** Numbers the steps at which something is shown. @param {number[]} shown */
  closeGaps(shown) {
    const used = new Set(shown.map((n) => this.data.step[n]));
    /** @type {Map<number, number>} */
    const places = new Map();
    let count = 0;
    for (const step of [...new Set(this.data.step)].sort((a, b) => a - b)) places.set(step, used.has(step) ? count++ : count - 0.5);
    return this.nodes.map((n) => places.get(this.data.step[n]) ?? 0);
  }

  /** Returns the light of every node. @param {number} apex or -1 */
  coneOf(apex) {
    const { data, previous, cone: { light } } = this;
    if (this.cone.apex === apex) return light;
    light.fill(0);
    if ((this.cone.apex = apex) < 0) return light;
    /** @param {number} n */
    const causes = (n) => [previous[n], data.from[n], ...data.after[n], ...(data.through[n] ?? [])].filter((cause) => cause >= 0);
    light[apex] = PAST | FUTURE;
    for (let n = apex; n >= 0; n--) if (light[n] & PAST) for (const cause of causes(n)) light[cause] |= PAST;
    for (let n = apex + 1; n < light.length; n++) if (causes(n).some((cause) => light[cause] & FUTURE)) light[n] |= FUTURE;
    return light;
  }
}
