// The source of a page that `ddgen view` serves.

/** @import {Source} from "./types.js" */

/** @param {string} path @param {object} [question] */
async function ask(path, question) {
  const request = question && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) };
  const response = await fetch("api/" + path, request).catch(() => {
    throw new Error("ddgen view no longer answers. Start it again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/** @type {Source} */
export const remote = {
  resource: (name) => ask("resource?name=" + encodeURIComponent(name)),
  layout: (lens) => ask("layout", lens),
  scene: (window) => ask("scene", window),
  find: (search) => ask("find", search),
  detail: (choice) => ask("detail", choice),
  replay: (id) => ask("replay", { id }),
};
