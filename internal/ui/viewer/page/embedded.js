// The source of a page in a file. It answers from an extract of the run, as package timeline does from the whole.
// A test holds the two to the same answers.

/** @import {Band, Brief, Choice, Detail, Found, Layout, Lens, Run, Search, Source} from "./types.js" */
/** @import {Axis, Extract} from "./embedded-index.js" */

import { Index } from "./embedded-index.js";
import { sceneOf } from "./embedded-scene.js";
import { FUTURE, PAST } from "./types.js";

const MAX_LISTED = 24;

/** @param {string} text JSON, compressed and in base 64 @returns {Promise<Source>} */
export async function openEmbedded(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  /** @type {{resources: Record<string, unknown>, extract: Extract}} */
  const { resources, extract } = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const index = new Index(/** @type {Run} */ (resources.run), extract);
  const lacking = () => Promise.reject(new Error("This file does not hold that. 'ddgen view' shows the whole run."));
  return {
    resource: async (name) => (Object.hasOwn(resources, name) ? resources[name] : lacking()),
    layout: async (lens) => layoutOf(index, lens),
    scene: async (window) => sceneOf(index, window),
    find: async (search) => find(index, search),
    detail: async (choice) => detailOf(index, choice) ?? lacking(),
    replay: lacking,
  };
}

/** @param {Index} index @param {Lens} lens @returns {Layout} */
function layoutOf(index, lens) {
  const { at, nodes, extent } = index.axisOf(lens);
  /** @type {[number, number][]} */
  const lanes = [];
  for (const lane of [...new Set(nodes.map((n) => index.data.lane[n]))].sort((a, b) => a - b)) {
    const last = lanes.at(-1);
    if (last && last[0] + last[1] === lane) last[1]++;
    else lanes.push([lane, 1]);
  }
  const bands = Object.keys(index.data.tags).filter(Index.cuts).sort().flatMap((tag) => {
    /** @type {Map<string, Band>} */
    const found = new Map();
    for (const n of nodes) {
      const [process, level] = [index.run.folds[index.laneOf(n).fold].process, index.data.tags[tag][n]];
      const band = found.get(process + " " + level) ?? { tag, process, level, begin: at[n], end: at[n] };
      found.set(process + " " + level, Object.assign(band, { begin: Math.min(band.begin, at[n]), end: Math.max(band.end, at[n]) }));
    }
    return [...found.values()].sort((a, b) => a.process - b.process || a.level - b.level);
  });
  return { extent, shown: nodes.length, lanes, bands };
}

/** @param {Index} index @param {Axis} axis @param {number} n @returns {Brief} */
function briefOf(index, axis, n) {
  return { id: index.idOf(n), name: index.laneOf(n).name, lane: index.data.lane[n], x: axis.at[n], shape: axis.shape[n] || index.data.shape[n] };
}

/** @param {Index} index @param {Search} search @returns {Found} */
function find(index, search) {
  const axis = index.axisOf(search);
  const [matches, beyond] = [index.matcher(axis.shape, search.terms), index.lookup(search.beyond)];
  const [first, count] = search.lanes ?? [0, Infinity];
  const { at } = axis;
  const direction = search.backward ? -1 : 1;
  const all = axis.ordered.filter((n) => index.data.lane[n] >= first && index.data.lane[n] < first + count && matches(n));
  const ahead = all.filter((n) => (beyond < 0 || direction * (at[n] - at[beyond] || n - beyond) > 0) && (search.x === undefined || direction * (at[n] - search.x) >= 0));
  const nearest = search.backward ? ahead.slice(-search.limit).reverse() : ahead.slice(0, search.limit);
  return { total: all.length, passed: all.length - ahead.length, events: nearest.map((n) => briefOf(index, axis, n)) };
}

/** @param {Index} index @param {Choice} choice @returns {Detail | null} */
function detailOf(index, choice) {
  const n = choice.id ? index.lookup(choice.id) : (choice.node ?? -1);
  if (n < 0) return null;
  const { data } = index;
  const [axis, light, lane] = [index.axisOf(choice), index.coneOf(n), data.lane[n]];
  /** @param {number} m */
  const direct = (m) => (data.after[m].length === 1 && data.lane[data.after[m][0]] < 0 ? data.after[data.after[m][0]] : data.after[m]);
  /** @param {number[]} nodes */
  const briefs = (nodes) => nodes.slice(0, MAX_LISTED).map((m) => briefOf(index, axis, m));
  const hubs = new Set(index.nodes.filter((m) => data.lane[m] < 0 && data.after[m].includes(n)));
  const call = index.isCall(axis.shape, n) && data.calls[n];
  /** @param {number} m */
  const isListed = (m) => !call && data.lane[m] !== lane && (index.run.shapes[data.shape[n]].folded || axis.shape[m] === data.shape[m]);
  const causes = direct(n).filter(isListed);
  const effects = index.nodes.filter((m) => m > n && data.lane[m] >= 0 && isListed(m) && data.after[m].some((c) => c === n || hubs.has(c)));
  const [sender, receiver] = call ? [-1, -1] : [data.from[n], data.from.indexOf(n, n)];
  const senders = index.passagesTo(axis, n).map((passage) => passage.sender);
  const receivers = Object.keys(data.passages).map(Number).filter((m) => index.passagesTo(axis, m).some((passage) => passage.sender === n));
  const own = call ? { events: call.events, waited: call.waited } :
    { object: data.objects[data.object[n]]?.id, about: data.objects[data.object[n]]?.about, value: data.values[n] ?? data.values[receiver], waited: data.waited[n] };

  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const m of data.vectors ? index.nodes : []) {
    if (light[m] & PAST && data.lane[m] >= 0 && (m !== n || !data.wants[n])) counts.set(data.lane[m], data.seq[m] + 1);
  }
  const vector = [...counts].filter(([other]) => other === lane || axis.unfold || !index.run.libraries || !data.lanes[other].library)
    .sort(([a], [b]) => Number(b === lane) - Number(a === lane) || a - b);
  /** @param {number} wanted */
  const lit = (wanted) => axis.nodes.reduce((sum, m) => sum + Number(light[m] === wanted), 0);
  return {
    ...briefOf(index, axis, n), ...own, shown: !!axis.shown[n], folded: !axis.shape[n] && !!data.shape[n],
    wants: data.wants[n], lamport: data.lamport[n], time: data.time[n], tags: index.tagsOf(n),
    sender: sender < 0 ? undefined : briefOf(index, axis, sender), receiver: receiver < 0 ? undefined : briefOf(index, axis, receiver),
    senders: senders.length > 0 ? briefs(senders) : undefined, receivers: receivers.length > 0 ? briefs(receivers) : undefined,
    causes: briefs(causes), effects: briefs(effects), causeCount: causes.length, effectCount: effects.length, vectorSize: vector.length,
    vector: vector.slice(0, MAX_LISTED).map(([lane, events]) => ({ goroutine: data.lanes[lane].id, events })),
    past: lit(PAST), future: lit(FUTURE), concurrent: lit(0),
  };
}
