// The card of the selected event.

/** @import {App} from "./app.js" */
/** @import {Brief, Detail, Card} from "./types.js" */

import { attempt } from "./activity.js";
import { h } from "./dom.js";
import { count, duration, number } from "./format.js";
import { glyphElement } from "./glyphs.js";
import { quote } from "./terms.js";
import { command, eventLink, facts, goroutineID, goroutineOf, more, section, cardBody, sourceLine } from "./widgets.js";

/** What replays have read, by event. null stands for one that is under way. @type {Map<string, Card | null>} */
const replayed = new Map();
let replayedBefore = false;

/** @param {App} app @param {Detail} detail */
export function eventCard(app, detail) {
  const shape = app.run.shapes[detail.shape];
  /** @param {string} search @param {string} text */
  const finder = (search, text) => h("a", { href: app.state.link({ search }), title: "Find its events", click: searchFor(app, search) }, text);
  /** @param {string} title @param {Brief[]} briefs @param {number} total */
  const list = (title, briefs, total) => briefs.length > 0 && section(title, briefs.map((brief) => eventLink(app, brief)), more(total - briefs.length));
  const tags = detail.tags ?? {};
  return h("article", { id: "event", "aria-live": "polite" },
    h("h2", {}, detail.shape ? [glyphElement(shape), h("span", {}, shape.label)] : "Filtered out", h("span.spacer"), h("span.pos", {}, detail.id)),
    sourceLine(shape.pos, shape.source),
    shape.inner && [h("p.muted", {}, "which leads through ", shape.callee, " to"), sourceLine(shape.inner, shape.innerSource)],
    detail.events && h("div.line", {}, h("span.muted", {}, count(detail.events, "event"), " in libraries"),
      app.run.libraries?.unfolds && h("button", { id: "unfold-call", "data-key": "unfold", click: () => app.unfoldCall(detail.id) }, "Unfold")),
    !detail.shown && h("p.doubt", {}, "A filter hides this event."),
    shape.remarks?.map((remark) => h(shape.doubt ? "p.doubt" : "p.remark", {}, remark)),
    facts([
      ["Goroutine", finder("goroutine:" + quote(goroutineID(detail)), goroutineOf(detail))],
      ["Object", !detail.wants && detail.object && finder("object:" + quote(detail.object), detail.about ?? "")],
      ["Waits", detail.wants?.map((want) => h("div", {}, want))],
      ["Value", detail.value && h("code", {}, detail.value)],
      ["Waited", detail.waited && duration(detail.waited)],
      ["Group", tags.group && finder("group:" + tags.group, number(tags.group))],
    ]),
    section("Debug here", command(app, "debug", "--at", stopOf(detail), ...processFlag(app, detail))),
    list("Sent by", detail.sender ? [detail.sender] : [], 1),
    list("Received by", detail.receiver ? [detail.receiver] : [], 1),
    list("Brought by libraries from", detail.senders ?? [], 0),
    list("Brought by libraries to", detail.receivers ?? [], 0),
    list("Follows", detail.causes, detail.causeCount),
    list("Leads to", detail.effects, detail.effectCount),
    valuesSection(app, detail),
    section("Causality", coneBar(detail)),
    section("Clocks", facts([
      ["Lamport", !detail.wants && number(detail.lamport)],
      [detail.wants ? "Since" : "Wall", detail.time ? duration(detail.time, 100) + " into its process" : h("span.muted", {}, "not recorded")],
      ["Epoch", !detail.wants && tags.epoch && number(tags.epoch)],
      ["Snapshots", !detail.wants && tags.snapshot && "after number " + number(tags.snapshot)],
      ["Checkpoint", tags.checkpoint && "of epoch " + number(tags.checkpoint) + ", just before"],
      ["Vector", detail.vectorSize > 0 && [h("div.chips", {}, detail.vector.map((entry) => h("code.count", {}, entry.goroutine, " ", h("b", {}, number(entry.events))))), more(detail.vectorSize - detail.vector.length)]],
    ])));
}

/** Returns the cut at which a debugger stands where the event is about to happen. @param {Detail} detail */
const stopOf = (detail) => (detail.wants ? "end" : detail.id);

/** The console takes one process of a run. @param {App} app @param {Detail} detail */
function processFlag({ run: { processes, folds } }, { lane }) {
  const fold = folds.find(({ first, count }) => first <= lane && lane < first + count);
  return fold && processes.length > 1 ? ["--process", processes[fold.process].id] : [];
}

/** @param {App} app @param {string} search */
const searchFor = (app, search) => (/** @type {Event} */ event) => {
  event.preventDefault();
  app.state.go({ search });
};

/** @param {Detail} detail */
function coneBar({ past, concurrent, future }) {
  const parts = /** @type {const} */ ([["past", past, "before"], ["concurrent", concurrent, "concurrent"], ["future", future, "after"]]);
  const bar = parts.map(([name, events]) => {
    const part = h("span." + name);
    part.style.flexGrow = String(events);
    return events > 0 && part;
  });
  return [h("div.cone", {}, bar), h("div.cone-key", {}, parts.map(([name, events, word]) => h("span." + name, {}, h("b", {}, number(events)), " ", word)))];
}

/** Offers to read the variables and the message by a replay, which runs the program. @param {App} app @param {Detail} detail */
function valuesSection(app, { id }) {
  if (!app.run.replays) return null;
  const read = () => {
    replayed.set(id, null);
    app.refresh();
    attempt(async () => {
      try {
        replayed.set(id, await app.source.replay(id));
        replayedBefore = true;
      } finally {
        if (!replayed.get(id)) replayed.delete(id);
        app.refresh();
      }
    });
  };
  const card = replayed.get(id);
  if (card) return h("div", { id: "values" }, cardBody(app, card));
  return section("Values", h("div.line", {},
    h("button", { id: "read-values", "data-key": "values", click: read, disabled: card === null }, card === null ? "Replaying…" : "Read by replay"),
    h("span.muted", {}, replayedBefore ? "Each process runs once." : "This runs the program again.")));
}
