// The pieces that the panel and the boards share.

/** @import {App} from "./app.js" */
/** @import {Brief, Listing, Card} from "./types.js" */
/** @import {Child} from "./dom.js" */

import { copy, h } from "./dom.js";
import { basePos, number, shellWord } from "./format.js";
import { glyphElement } from "./glyphs.js";

/** @param {string} title @param {...(Child | Child[])} children */
export const section = (title, ...children) => h("section", {}, h("h3", {}, title), ...children);

/** Returns a table of names and values, without those that have none. @param {[string, Child | Child[]][]} rows */
export const facts = (rows) => h("dl", {}, rows.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));

/** @param {string | undefined} pos @param {string | undefined} source */
export const sourceLine = (pos, source) => pos && h("div.source", {}, h("div.pos", {}, pos), source && h("code", {}, source));

/** Returns a ddgen command on the run, ready to be copied into a shell. @param {App} app @param {...string} words */
export function command({ run }, ...words) {
  const process = words.indexOf("--process");
  const unclosed = process < 0 ? run.live : run.unclosed?.includes(words[process + 1]);
  const live = unclosed && ["replay", "debug"].includes(words[0]) ? ["--live"] : [];
  const text = ["ddgen", ...words, ...live, run.name.replace(/^-/, "./-")].map(shellWord).join(" ");
  return h("div.command", {}, h("code", {}, text), h("button.quiet", { click: () => copy(text), "aria-label": "Copy the command" }, "Copy"));
}

/** @param {number} left */
export const more = (left) => left > 0 && h("p.muted", {}, `and ${number(left)} more`);

/** @param {Brief} brief */
export const goroutineID = ({ id }) => id.slice(0, id.lastIndexOf("@"));

/** Returns the function of an event's goroutine, and its id if that says more. @param {Brief} brief */
export const goroutineOf = (brief) => (brief.name === goroutineID(brief) ? brief.name : `${brief.name} (${goroutineID(brief)})`);

/** Returns a line that leads to an event. @param {App} app @param {Brief} brief */
export function eventLink(app, brief) {
  const shape = app.run.shapes[brief.shape];
  const current = brief.id === app.state.values.event && "true";
  return app.anchor({ view: "", event: brief.id, cut: "" }, { class: "event", "data-key": brief.id, "aria-current": current, title: brief.id },
    brief.shape ? [glyphElement(shape), h("b", {}, shape.label)] : h("b.muted", {}, "filtered out"),
    h("span.who", {}, goroutineOf(brief)), h("span.pos", {}, basePos(shape.pos)));
}

/** @param {App} app @param {Listing} listing */
function listingOf(app, { title, entries, more: left = 0 }) {
  return section(title, entries.map(({ label, pos, event, values }) => {
    const head = [h("b", {}, label), h("span.pos", { title: pos }, basePos(pos))];
    return h("div.entry", {},
      event ? app.anchor({ view: "", event }, { class: "event" }, head) : label && h("div.event", {}, head),
      values && facts(values.map(([name, value]) => [name, h("code", {}, value)])));
  }), more(left));
}

/** @param {App} app @param {Card} card */
export const cardBody = (app, card) => [
  card.facts.length > 0 && facts(card.facts),
  ...(card.doubts ?? []).map((doubt) => h("p.doubt", {}, doubt)),
  ...card.lists.map((listing) => listingOf(app, listing)),
  card.command && command(app, ...card.command),
];
