// The panel beside every view: matches, the selected event or cut, findings, and the run itself.

/** @import {App} from "./app.js" */
/** @import {Finding, Found, Card} from "./types.js" */

import { byID, h, redraw } from "./dom.js";
import { basePos, count, number } from "./format.js";
import { glyphElement } from "./glyphs.js";
import { eventCard } from "./panel-event.js";
import { quote } from "./terms.js";
import { command, eventLink, facts, more, section, cardBody } from "./widgets.js";

/** How many findings, cuts or channels are listed. */
const LISTED = 60;

/** @param {App} app */
export async function renderPanel(app) {
  const { values } = app.state;
  const onDiagram = app.view === "";
  const cut = onDiagram && app.cuts.find((c) => c.key === values.cut);
  const card = cut && /** @type {Card} */ (await app.resource("cut/" + cut.key));
  const finding = app.run.findings[Number(values.finding) - 1];
  const detail = onDiagram && app.detail;
  // A finding leads while the event is one of its own. Once the user has moved on, the event does.
  const leads = finding && !card && (!detail || finding.parties.some((party) => party.event === detail.id));
  const panel = byID("panel");
  redraw(
    panel,
    onDiagram && app.found && matchesCard(app, app.found),
    leads && findingCard(app, finding),
    detail && eventCard(app, detail),
    cut && card && h("article", { id: "cut" }, h("h2", {}, card.title, h("span.spacer"), neighbour(app, cut.key, -1), neighbour(app, cut.key, 1)), cardBody(app, card)),
    findingList(app, leads ? finding : undefined),
    !detail && !card && runCard(app),
    app.run.leftOut && h("article", { id: "left-out" }, h("p.remark", {}, app.run.leftOut)),
  );
  if (app.changed("panel", values.finding, values.cut, values.search, app.view, !!detail)) panel.scrollTop = 0;
}

/** Returns a link to the cut before or after one, of its kind. @param {App} app @param {string} key @param {number} offset */
function neighbour(app, key, offset) {
  const at = app.cuts.findIndex((cut) => cut.key === key);
  const other = app.cuts[at + offset];
  return other?.kind === app.cuts[at].kind &&
    app.anchor({ cut: other.key, event: "" }, { class: "button", "data-key": "cut" + offset, title: other.name, "aria-label": other.name }, offset < 0 ? "‹" : "›");
}

/** @param {App} app @param {Found} found */
function matchesCard(app, found) {
  const { state, state: { values } } = app;
  const filter = () => state.go({ only: `${values.only} ${values.search}`.trim(), search: "" });
  return h("article", { id: "matches" },
    h("h2", {}, found.total === 0 ? "No event matches" : `${number(found.total)} ${found.total === 1 ? "match" : "matches"}`, h("span.spacer"),
      found.total > 0 && h("button", { click: filter, "data-key": "only" }, "Show only these")),
    found.total === 0 && h("p.muted", {}, "Press ? for what a search can say."),
    found.total === 0 && app.run.libraries?.unfolds && !app.unfolding.unfold &&
      h("button", { click: () => state.go({ unfold: "all" }), "data-key": "libraries" }, "Search in libraries too"),
    h("div.matches", {}, found.events.map((brief) => eventLink(app, brief)), found.total > found.events.length && h("p.muted", {}, "Press n to go on through the rest.")));
}

/** @param {Finding} finding */
const badge = (finding) => h("span.badge." + (finding.warning ? "warning" : "alarm"), {}, finding.kind);

/** @param {App} app @param {Finding} finding */
function findingCard(app, finding) {
  const where = [...(finding.tests ?? []), ...(app.run.processes.length > 1 ? [finding.process] : [])];
  return h("article", { id: "finding" },
    h("h2", {}, badge(finding), h("span", {}, finding.title)),
    where.length > 0 && h("p.muted", {}, "in ", where.join(", ")),
    finding.parties.map((party) => {
      const body = [
        (party.name || party.pos) && h("div.line", {}, h("b", {}, party.name, party.count > 1 && " ×" + number(party.count)), h("span.pos", { title: party.pos }, basePos(party.pos))),
        party.source && h("code", {}, party.source),
        ...party.facts.map((fact) => h("p", {}, fact)),
      ];
      const current = app.view === "" && party.event === app.state.values.event && "true";
      return party.event ? app.anchor(app.destination({ event: party.event }), { class: "party", "data-key": "party " + party.event, "aria-current": current }, body) : h("div.party", {}, body);
    }),
    finding.doubts?.map((doubt) => h("p.doubt", {}, doubt)));
}

/** @param {App} app @param {Finding | undefined} shown above */
function findingList(app, shown) {
  const { findings } = app.run;
  return findings.some((finding) => finding !== shown) && h("article", { id: "findings" }, section(shown ? "Other findings" : "Findings",
    findings.slice(0, LISTED).map((finding, i) => finding !== shown &&
      app.anchor({ ...app.destination({ event: finding.parties.find((party) => party.event)?.event }), finding: String(i + 1) }, { class: "event" },
        badge(finding), h("span", {}, finding.title, finding.tests && ", in " + finding.tests[0]))),
    more(findings.length - LISTED)));
}

/** @param {App} app */
function runCard(app) {
  const { run, cuts } = app;
  /** @type {Map<number, {shape: import("./types.js").Shape, events: number}>} */
  const channels = new Map();
  for (const shape of run.shapes.filter((s) => s.hue && s.count > 0 && (!s.folded || app.unfolding.unfold))) {
    channels.set(shape.hue, { shape, events: shape.count + (channels.get(shape.hue)?.events ?? 0) });
  }
  const tests = [...new Set(run.folds.flatMap((fold) => fold.test ?? []))];
  const busiest = [...channels.values()].sort((a, b) => b.events - a.events);
  return h("article", { id: "run" },
    h("h2", {}, `${count(run.events, "event")}, ${count(run.goroutines - (run.libraries?.goroutines ?? 0), "goroutine")}`),
    run.libraries && h("p.muted", {}, `Libraries have ${count(run.libraries.events, "event")}, and ${count(run.libraries.goroutines, "goroutine")} of their own.`),
    facts(run.processes.slice(0, LISTED).map((p) => [p.id, h("span", { title: p.command }, p.ending)])),
    more(run.processes.length - LISTED),
    run.notes.map((note) => h("p.doubt", {}, note)),
    tests.length > 1 && section("Show one test", h("div.chips", {}, tests.slice(0, LISTED).map((test) =>
      app.anchor({ ...app.destination({}), only: "test:" + quote(test) }, { class: "button" }, test))), more(tests.length - LISTED)),
    busiest.length > 0 && section("Channels", busiest.slice(0, 12).map(({ shape, events }) =>
      app.anchor(app.destination({ search: [shape.object, shape.made].flatMap((word) => (word ? ["object:" + quote(word)] : [])).join(" ") }), { class: "event" },
        glyphElement({ ...shape, kind: "send", alarm: false }), h("b", {}, shape.object), h("span.who", {}, count(events, "event")), h("span.pos", {}, basePos(shape.made)))),
      more(busiest.length - 12)),
    cuts.length > 0 && section("Cuts", h("div.chips", {}, cuts.slice(0, 24).map((cut) =>
      app.anchor({ view: "", cut: cut.key, event: "" }, { class: "button" }, run.processes.length > 1 && cut.process >= 0 && run.processes[cut.process].id + " ", cut.name))), more(cuts.length - 24)),
    section("Run it again", command(app, "replay")));
}
