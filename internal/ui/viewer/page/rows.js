// The diagram's rows: which goroutines are folded into one, and which have their own.

/** @import {Layout, Run} from "./types.js" */

/** While a diagram has no more goroutines than this, none is folded. */
const FEW_LANES = 16;
/** Nor is a fold that has no more than this. */
const FEW_MEMBERS = 3;

export class Rows {
  /**
   * @param {Run} run @param {Layout} layout
   * @param {string} mode all, none, or empty to fold only where there are many
   * @param {Set<number>} flipped the folds that go against the mode
   */
  constructor(run, layout, mode, flipped) {
    this.folds = run.folds;
    /** The row of each lane, or -1. */
    this.ofLane = new Int32Array(run.goroutines).fill(-1);
    /** @type {number[]} */ this.first = [];
    /** @type {number[]} */ this.span = [];
    /** @type {number[]} */ this.fold = [];
    /** How many lanes of each fold have something to show. */
    this.members = new Int32Array(run.folds.length);
    this.open = new Uint8Array(run.folds.length);

    const used = new Uint8Array(run.goroutines);
    let lanes = 0;
    for (const [first, count] of layout.lanes) {
      used.fill(1, first, first + count);
      lanes += count;
    }
    run.folds.forEach(({ first, count }, fold) => {
      for (let lane = first; lane < first + count; lane++) this.members[fold] += used[lane];
      const usually = mode === "none" || (mode !== "all" && (lanes <= FEW_LANES || this.members[fold] <= FEW_MEMBERS));
      this.open[fold] = Number(this.members[fold] <= 1 || usually !== flipped.has(fold));
      if (!this.open[fold]) return this.add(fold, first, count);
      for (let lane = first; lane < first + count; lane++) if (used[lane]) this.add(fold, lane, 1);
    });
  }

  /** @param {number} fold @param {number} first @param {number} span */
  add(fold, first, span) {
    this.ofLane.fill(this.length, first, first + span);
    this.first.push(first);
    this.span.push(span);
    this.fold.push(fold);
  }

  get length() {
    return this.first.length;
  }

  /** @param {number} row @returns {[number, number]} */
  lanes(row) {
    return [this.first[row], this.span[row]];
  }

  /** @param {number} row */
  process(row) {
    return this.folds[this.fold[row]].process;
  }
}
