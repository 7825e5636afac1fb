// Work in progress. The body is aria-busy until all of it is done and drawn.

import { toast } from "./dom.js";

let pending = 0;

/** Runs work, and tells the user if it fails. @param {() => Promise<unknown>} work */
export async function attempt(work) {
  pending++;
  document.body.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    toast(error instanceof Error ? error.message : String(error), true);
  } finally {
    if (--pending === 0) document.body.setAttribute("aria-busy", "false");
  }
}

/**
 * Returns a function that runs work. Calls that come while it runs make it run once more.
 * @param {() => Promise<unknown>} work
 */
export function latest(work) {
  let running = false;
  let again = false;
  const start = () => {
    if (running) {
      again = true;
      return;
    }
    running = true;
    attempt(async () => {
      try {
        await work();
      } finally {
        running = false;
        if (again) {
          again = false;
          start();
        }
      }
    });
  };
  return start;
}

/** Returns a function that has draw called once before the next frame. @param {() => void} draw */
export function eachFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    attempt(async () => {
      await new Promise(requestAnimationFrame);
      asked = false;
      draw();
    });
  };
}
