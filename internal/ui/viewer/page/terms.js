// The search language. Words become terms here, so a source only has to compare numbers.
//
//   jobs   kind:send,recv   -goroutine:worker   pos:main.go:12   "two words"

/** @import {Fold, Run, Shape, Term} from "./types.js" */

/** @template T @param {T[]} list @param {(item: T) => unknown} test */
const where = (list, test) => list.flatMap((item, i) => (test(item) ? [i] : []));

/** A selector such as s.jobs also answers to its field. @param {string | undefined} name @param {string} word */
const isNamed = (name, word) => name !== undefined && (name === word || name.endsWith("." + word));

/** A file answers to each end of its path, with or without the line. @param {string | undefined} pos @param {string} word */
const isAt = (pos, word) =>
  pos !== undefined && [pos, pos.replace(/:\d+$/, "")].some((p) => p === word || p.endsWith("/" + word) || p.endsWith("\\" + word));

/** @type {Record<string, (shape: Shape, word: string) => unknown>} */
const shapeFields = {
  kind: (s, word) => s.kind === word,
  object: (s, word) => isNamed(s.object, word) || isAt(s.made, word),
  pos: (s, word) => isAt(s.pos, word) || isAt(s.inner, word),
  is: (s, word) => s.category === word || { foreign: s.doubt, failed: s.alarm, unreceived: s.open, logged: s.logged }[word] === true,
};

/** @type {Record<string, (fold: Fold, word: string, run: Run) => unknown>} */
const foldFields = {
  goroutine: (f, word) => isNamed(f.name, word),
  test: (f, word) => f.test === word,
  process: (f, word, run) => run.processes[f.process].id === word,
};

/** The fields that ask for a number or a range of them under a tag. */
const tagFields = ["snapshot", "epoch", "group", "checkpoint", "pattern", "molecule"];

const token = /(-(?=\S))?(?:([a-z]+):(?=\S))?((?:"(?:[^"\\]|\\.)*"?|[^\s"])+)/g;
const alternative = /(?:"(?:[^"\\]|\\.)*"?|[^,"])+/g;

/** @param {string} word */
const unquote = (word) => word.replace(/"((?:[^"\\]|\\.)*)"?/g, (_, inner) => inner.replace(/\\(.)/g, "$1"));

/** Returns word so that a search takes it as it is. @param {string} word */
export const quote = (word) => (/^[^\s",\\-][^\s",\\]*$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`);

/** @param {Run} run @param {string} text @returns {Term[]} */
export function parseTerms(run, text) {
  return [...text.matchAll(token)].map(([, minus, field = "", rest]) => ({ not: !!minus, ...parseTerm(run, field, rest) }));
}

/** @param {Run} run @param {string} field @param {string} rest @returns {Term} */
function parseTerm(run, field, rest) {
  const words = (rest.match(alternative) ?? []).map(unquote);
  const ids = field === "goroutine" || field === "object" ? words : [];
  if (Object.hasOwn(shapeFields, field)) return { ids, shapes: where(run.shapes, (s) => words.some((word) => shapeFields[field](s, word))) };
  if (Object.hasOwn(foldFields, field)) return { ids, folds: where(run.folds, (f) => words.some((word) => foldFields[field](f, word, run))) };
  if (field === "event") return { ids: words };
  if (field === "match") return { part: unquote(rest) };
  if (field === "value") return { value: unquote(rest) };
  const range = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(rest);
  if (range && tagFields.includes(field)) return { tag: field, low: Number(range[1]), high: Number(range[2] ?? range[1]) };

  const word = (field && field + ":") + unquote(rest);
  /** @param {(string | undefined)[]} texts */
  const holds = (texts) => texts.some((text) => text?.toLowerCase().includes(word.toLowerCase()));
  return {
    ids: [word],
    value: word,
    shapes: where(run.shapes, (s) => holds([s.kind, s.label, s.pos, s.source, s.callee, s.inner, ...(s.remarks ?? [])])),
    folds: where(run.folds, (f) => holds([f.name])),
  };
}
