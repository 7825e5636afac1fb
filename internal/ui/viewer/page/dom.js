// Making elements. Strings only ever become text nodes, so nothing from a run can turn into markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, /** @type {EventListener} */ (value));
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return put(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element @param {...(Child | Child[])} children
 */
export function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Makes an element from "tag.class.class". An attribute whose value is a function listens for that event.
 * @param {string} selector @param {Attributes} [attributes] @param {...(Child | Child[])} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, attributes, children);
}

/** @param {string} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} path in a box of 16 by 16 */
export const icon = (path) => svg("svg", { viewBox: "0 0 16 16", class: "icon", "aria-hidden": "true" }, svg("path", { d: path }));

/**
 * Draws an element's children anew, and keeps the focus on the control with the same data-key.
 * @param {Element} element @param {...(Child | Child[])} children
 */
export function redraw(element, ...children) {
  const focused = document.activeElement;
  const key = focused instanceof HTMLElement && element.contains(focused) ? focused.dataset.key : undefined;
  put(element, ...children);
  if (!key) return;
  for (const control of element.querySelectorAll("[data-key]")) {
    if (control instanceof HTMLElement && control.dataset.key === key) control.focus({ preventScroll: true });
  }
}

let toastTimer = 0;

/** @param {string} text @param {boolean} [isError] */
export function toast(text, isError = false) {
  const element = put(byID("toast"), text);
  element.className = isError ? "error" : "";
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), isError ? 8000 : 1800);
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    toast("The browser would not copy it. Select the text instead.", true);
  }
}
