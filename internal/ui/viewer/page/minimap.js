// The strip under the diagram: how busy the whole run is, and which part of it is in view.

/** @import {Scene} from "./types.js" */
/** @import {Diagram} from "./diagram.js" */

import { latest } from "./activity.js";
import { byID } from "./dom.js";
import { clamp } from "./format.js";
import { contextOf } from "./theme.js";

const BINS = 256;

export class Minimap {
  canvas = /** @type {HTMLCanvasElement} */ (byID("minimap"));
  /** @type {Scene | null} */
  scene = null;
  /** What the scene was asked for. @type {unknown[]} */
  asked = [];

  /** @param {Diagram} diagram */
  constructor(diagram) {
    this.diagram = diagram;
    this.fetch = latest(() => this.load());
    /** @param {PointerEvent} event */
    const follow = (event) => {
      diagram.camera.center((event.offsetX / this.canvas.clientWidth) * this.length);
      diagram.moved();
    };
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      follow(event);
    });
    this.canvas.addEventListener("pointermove", (event) => this.canvas.hasPointerCapture(event.pointerId) && follow(event));
  }

  get length() {
    return this.diagram.layout.extent + 1;
  }

  async load() {
    const { app, lens, layout, search } = this.diagram;
    if ((this.asked[0] === layout && this.asked[1] === search) || layout.shown === 0) return;
    this.asked = [layout, search];
    const bin = Math.ceil(this.length / BINS);
    this.scene = await app.source.scene({ ...lens, from: 0, to: layout.extent, bin, rows: [[0, app.run.goroutines]], search, bare: true });
    this.diagram.repaint();
  }

  paint() {
    const { camera, theme, detail, layout, app } = this.diagram;
    const { canvas, scene } = this;
    const [context, width, height] = [contextOf(canvas), canvas.clientWidth, canvas.clientHeight];
    if (!scene || layout.shown === 0) return;
    const [scale, marks] = [width / this.length, scene.rows[0].marks];
    const most = Math.max(...marks.map((mark) => mark.count));
    for (const mark of marks) {
      const [notable, alarm] = [mark.found, app.run.shapes[mark.shape].alarm];
      const size = alarm ? height - 6 : 2 + (height - 10) * Math.sqrt(mark.count / most);
      context.fillStyle = notable ? theme.found : alarm ? theme.alarm : theme.faint;
      context.fillRect(Math.floor(mark.x / scene.bin) * scene.bin * scale, height - 2 - size, Math.max(1, scene.bin * scale - 1), size);
    }
    const left = clamp(camera.from * scale, 0, width - 5);
    context.beginPath();
    context.roundRect(left + 0.5, 0.5, Math.max(4, Math.min(width - 1, camera.to * scale) - left), height - 1, 3);
    context.fillStyle = theme.accent + "1a";
    context.strokeStyle = theme.accent;
    context.fill();
    context.stroke();
    context.fillStyle = theme.ink;
    if (detail) context.fillRect((detail.x + 0.5) * scale - 0.75, 1, 1.5, height - 2);
  }
}
