// Where the diagram is looked at from: the mapping between places and rows, and pixels.

import { clamp } from "./format.js";

export const RULER = 40;
/** Pixels that stay free before the first place and after the last. */
const LEAD = 56;
const TAIL = 96;
/** The pixels of a step at which there is room for labels. */
const ROOMY_STEP = 76;

export class Camera {
  width = 0;
  height = 0;
  /** The place at the plot's left edge. */
  from = 0;
  /** Pixels for each step or nanosecond. */
  scale = 1;
  /** The row at the top, with its fraction. */
  top = 0;
  extent = 0;
  rows = 0;
  wall = false;

  get gutter() {
    return this.width < 700 ? 132 : 184;
  }

  get plotWidth() {
    return Math.max(1, this.width - this.gutter);
  }

  get rowHeight() {
    return clamp(Math.floor((this.height - RULER - 8) / Math.max(1, this.rows)), 36, 108);
  }

  get rowsInView() {
    return (this.height - RULER) / this.rowHeight;
  }

  get to() {
    return this.from + this.plotWidth / this.scale;
  }

  /** The scale at which the whole run fits. */
  get fitting() {
    return Math.min(Math.max(1, this.plotWidth - LEAD - TAIL) / Math.max(1, this.extent), this.wall ? 1 : 1.5 * ROOMY_STEP);
  }

  /** The stretch of time that is a few pixels wide. It is a power of two, so that marks stay put while the scale changes a little. */
  get bin() {
    return 2 ** Math.ceil(Math.log2(Math.max(3.5, this.plotWidth / 1000) / this.scale));
  }

  /** @param {number} place */
  x(place) {
    return this.gutter + (place - this.from) * this.scale;
  }

  /** Returns the middle of a row. @param {number} row */
  y(row) {
    return RULER + (row - this.top + 0.5) * this.rowHeight;
  }

  /** @param {number} x */
  placeAt(x) {
    return this.from + (x - this.gutter) / this.scale;
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.floor((y - RULER) / this.rowHeight + this.top);
  }

  /** Returns the first row in view and the one after the last, with a margin. @param {number} [margin] */
  rowRange(margin = 0) {
    return [Math.max(0, Math.floor(this.top) - margin), Math.min(this.rows, Math.ceil(this.top + this.rowsInView) + margin)];
  }

  /** Keeps the run in view. */
  settle() {
    this.scale = clamp(this.scale, this.fitting, this.wall ? 50 : 4 * ROOMY_STEP);
    const first = -LEAD / this.scale;
    this.from = clamp(this.from, first, Math.max(first, this.extent - (this.plotWidth - TAIL) / this.scale));
    this.top = clamp(this.top, 0, Math.max(0, this.rows + 0.2 - this.rowsInView));
  }

  /** @param {number} dx @param {number} dy in pixels */
  pan(dx, dy) {
    this.from += dx / this.scale;
    this.top += dy / this.rowHeight;
  }

  /** @param {number} factor @param {number} [x] the pixel that stays where it is */
  zoom(factor, x = this.gutter + this.plotWidth / 2) {
    const place = this.placeAt(x);
    this.scale *= factor;
    this.settle();
    this.from = place - (x - this.gutter) / this.scale;
  }

  fit() {
    this.scale = this.fitting;
    this.from = -Infinity;
    this.settle();
  }

  /** @param {number} place @param {number} [fraction] of the width at which it is to be */
  center(place, fraction = 0.5) {
    this.from = place - (fraction * this.plotWidth) / this.scale;
  }

  /** Comes close enough to a place to read the events there. @param {number} place @param {number} events that the run has */
  approach(place, events) {
    const roomy = this.wall ? (ROOMY_STEP * events) / Math.max(1, this.extent) / 8 : ROOMY_STEP;
    this.scale = this.fitting > roomy * 0.55 ? this.fitting : Math.max(this.scale, roomy);
    this.center(place, 0.6);
  }

  /** Moves as little as shows a place and a row. @param {number} place @param {number} row or -1 */
  reveal(place, row) {
    const x = this.x(place) - this.gutter;
    const margin = Math.min(90, this.plotWidth / 5);
    if (x < -this.plotWidth / 2 || x > 1.5 * this.plotWidth) this.center(place);
    else this.pan(x - clamp(x, margin, this.plotWidth - margin), 0);
    if (row < 0) return;
    if (row < this.top - 3 || row > this.top + this.rowsInView + 3) this.top = row - this.rowsInView / 2;
    else this.top = clamp(this.top, row + 1.5 - this.rowsInView, row - 0.5);
  }

  toString() {
    const digits = clamp(Math.ceil(Math.log10(this.scale)) + 1, 0, 6);
    return [this.from.toFixed(digits), this.to.toFixed(digits), this.top.toFixed(1)].map(Number).join(",");
  }

  /** Is the inverse of toString, and reports whether text was well formed. @param {string} text */
  restore(text) {
    const [from, to, top = 0] = text.split(",").map(Number);
    if (![from, to, top].every(Number.isFinite) || to <= from) return false;
    Object.assign(this, { from, top, scale: this.plotWidth / (to - from) });
    return true;
  }
}
