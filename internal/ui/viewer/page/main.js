// Starts the page.

/** @import {Run} from "./types.js" */

import { attempt } from "./activity.js";
import { App } from "./app.js";
import { openEmbedded } from "./embedded.js";
import { listenToKeys } from "./keys.js";
import { listenToPointer } from "./pointer.js";
import { remote } from "./remote.js";
import { setUpToolbars } from "./toolbar.js";

/** @type {App} */
export let app;

attempt(async () => {
  const data = document.getElementById("data");
  const source = data ? await openEmbedded(data.textContent ?? "") : remote;
  app = new App(source, /** @type {Run} */ (await source.resource("run")));
  setUpToolbars(app);
  listenToKeys(app);
  listenToPointer(app);
  app.start();
});
