// Moving from event to event: by a key, by a button, or as an animation.

/** @import {App} from "./app.js" */
/** @import {Search} from "./types.js" */

import { attempt } from "./activity.js";
import { byID, h, icon, redraw, toast } from "./dom.js";

const SPEEDS = [1, 2, 4, 8, 0.5];
/** The milliseconds of a step at speed 1. */
const STEP = 700;

export class Player {
  speed = 1;
  /** Stands for the playing that is under way. @type {object | null} */
  playing = null;
  /** Steps wait for each other, so that no key is lost. @type {Promise<unknown>} */
  queue = Promise.resolve();

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.render();
  }

  render() {
    /** @param {string} key @param {string} title @param {string} path @param {() => unknown} click */
    const button = (key, title, path, click) => h("button.quiet", { title, "aria-label": title, "data-key": key, click }, icon(path));
    redraw(
      byID("player"),
      button("back", "Previous event (←)", "M12 3.500v9L5.500 8zM4 3.500v9", () => this.step({ backward: true })),
      this.playing
        ? button("play", "Pause (space)", "M4.500 3.500h2v9h-2zM9.500 3.500h2v9h-2z", () => this.pause())
        : button("play", "Play (space)", "M5 3v10l8-5z", () => this.toggle()),
      button("next", "Next event (→)", "M4 3.500v9L10.500 8zM12 3.500v9", () => this.step({})),
      h("button.quiet.speed", { title: "Speed", "data-key": "speed", click: () => this.changeSpeed() }, this.speed + "×"),
    );
  }

  changeSpeed() {
    this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
    this.render();
  }

  /** Selects the nearest event past the selected one, or the first in view. Reports whether there was one. @param {Partial<Search>} search */
  async advance(search) {
    const { diagram: { lens, camera }, source, state } = this.app;
    const start = state.values.event ? { beyond: state.values.event } : { x: search.backward ? camera.to : camera.from };
    const [next] = (await source.find({ ...lens, ...start, limit: 1, ...search })).events;
    if (next) this.app.select(next.id);
    return !!next;
  }

  /** @param {() => Promise<unknown>} move */
  enqueue(move) {
    this.pause();
    const earlier = this.queue;
    this.queue = attempt(() => earlier.then(move).then(() => this.app.settled()));
  }

  /** @param {Partial<Search>} search */
  step(search) {
    this.enqueue(() => this.advance(search));
  }

  /** Steps within the selected event's goroutine. @param {boolean} backward */
  stepWithin(backward) {
    this.enqueue(() => this.advance({ backward, lanes: this.app.detail ? [this.app.detail.lane, 1] : undefined }));
  }

  /** Goes to the first or the last event. @param {boolean} last */
  jump(last) {
    this.step({ beyond: undefined, x: undefined, backward: last });
  }

  /** Goes to the next event that the search finds, and round at the end. @param {boolean} backward */
  stepFound(backward) {
    this.enqueue(async () => {
      const terms = this.app.diagram.search;
      if (terms.length === 0) return;
      if (!(await this.advance({ terms, backward })) && !(await this.advance({ terms, backward, beyond: undefined, x: undefined }))) toast("No event matches");
    });
  }

  /** Follows the selected event's message, or its first other edge. @param {boolean} backward */
  follow(backward) {
    this.enqueue(async () => {
      const { detail } = this.app;
      const other = backward ? (detail?.sender ?? detail?.senders?.[0] ?? detail?.causes[0]) : (detail?.receiver ?? detail?.receivers?.[0] ?? detail?.effects[0]);
      if (other) this.app.select(other.id);
    });
  }

  /** @param {number} offset in rows */
  changeRow(offset) {
    this.enqueue(async () => {
      const { detail, diagram: { rows, camera } } = this.app;
      const row = detail ? rows.ofLane[detail.lane] + offset : Math.ceil(camera.top);
      if (row >= 0 && row < rows.length) await this.enterRow(row, detail?.x ?? camera.from);
    });
  }

  /** Selects the event of a row that is nearest to a place. @param {number} row @param {number} x */
  async enterRow(row, x) {
    const { source, diagram: { lens, rows } } = this.app;
    const sides = await Promise.all([false, true].map((backward) => source.find({ ...lens, lanes: rows.lanes(row), x, backward, limit: 1 })));
    const [nearest] = sides.flatMap((found) => found.events).sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x));
    if (nearest) this.app.select(nearest.id);
  }

  toggle() {
    if (this.playing) return this.pause();
    const playing = (this.playing = {});
    this.render();
    attempt(() => this.play(playing).finally(() => this.playing === playing && this.pause()));
  }

  pause() {
    if (!this.playing) return;
    this.playing = this.app.diagram.progress = null;
    this.app.diagram.repaint();
    this.render();
  }

  /** Plays to the run's end. From there it begins at the start. @param {object} playing */
  async play(playing) {
    const { app, app: { diagram } } = this;
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    let more = (await this.advance({})) || (await this.advance({ beyond: undefined, x: undefined }));
    while (more && this.playing === playing) {
      diagram.progress = 0;
      await app.settled();
      const [began, length] = [performance.now(), (app.detail?.sender ? STEP : STEP / 2) / this.speed];
      while (this.playing === playing && performance.now() - began < length) {
        diagram.progress = calm ? 1 : Math.min(1, (1.25 * (performance.now() - began)) / length);
        diagram.repaint();
        await new Promise(requestAnimationFrame);
      }
      more = this.playing === playing && (await this.advance({}));
    }
  }
}
