// What the page shows. All of it is in the address's fragment, so every view has a link.

const blank = {
  view: "", // flow, groups, waits or match; the diagram if empty
  variant: "", // of that view
  event: "", // the id of the selected one
  finding: "", // from 1
  cut: "", // the key of the selected one
  search: "",
  only: "", // a search that events must meet to be shown
  hide: "", // categories, with commas
  clock: "", // wall, or logical if empty
  fold: "", // all, none, or the large folds if empty
  flip: "", // the folds that are open or shut against that, with commas
  unfold: "", // what is shown of libraries: all, or the calls that hold these events, with commas
  layers: "", // those that are switched from their default, with commas
  at: "", // the places at the left and right edges, and the top row
};

/** @typedef {typeof blank} Values */

/** @param {Partial<Values>} values */
function fragment(values) {
  const parts = Object.entries(values).filter(([, value]) => value);
  return "#" + parts.map(([key, value]) => `${key}=${encodeURIComponent(value).replace(/%(2C|2F|3A|40)/g, decodeURIComponent)}`).join("&");
}

/** @param {string} list with commas */
export const items = (list) => list.split(",").filter(Boolean);

/** Returns list with item added or removed. @param {string} list @param {string} item */
export const toggled = (list, item) => (items(list).includes(item) ? items(list).filter((i) => i !== item) : [...items(list), item]).join(",");

export class State {
  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.values = { ...blank };
    /** Whether values.at comes from a link, and the diagram has yet to go there. */
    this.arrived = false;
    this.timer = 0;
    this.read(location.hash);
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      this.read(location.hash);
      changed();
    });
  }

  /** @param {string} hash */
  read(hash) {
    const params = new URLSearchParams(hash.replace(/^#/, ""));
    for (const key of /** @type {(keyof Values)[]} */ (Object.keys(blank))) this.values[key] = params.get(key) ?? "";
    this.arrived = true;
  }

  /** Returns the link that go(changes) would lead to. @param {Partial<Values>} [changes] */
  link(changes = {}) {
    return fragment({ ...this.values, ...changes });
  }

  /** @param {Partial<Values>} changes */
  set(changes) {
    this.note(changes);
    this.changed();
  }

  /** Is set, as a step that the browser's Back button undoes. @param {Partial<Values>} changes */
  go(changes) {
    this.write();
    history.pushState(null, "", this.link(changes));
    this.set(changes);
  }

  /** Records what the page already shows. Browsers limit how often an address may change. @param {Partial<Values>} changes */
  note(changes) {
    Object.assign(this.values, changes);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), 250);
  }

  write() {
    history.replaceState(null, "", this.link());
  }
}
