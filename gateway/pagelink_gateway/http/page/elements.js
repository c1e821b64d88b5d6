// Making and keeping elements. Whatever comes from a node or a user reaches them only as a text node.
import {ago, moment} from "./words.js";

/** @param {string} id One of index.html. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {string | Partial<HTMLElementTagNameMap[Name]>} properties A class name, or any of the element's properties.
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Name]}
 */
export function element(name, properties = "", ...children) {
  const made = document.createElement(name);
  if (typeof properties !== "string") Object.assign(made, properties);
  else if (properties) made.className = properties;
  made.append(...children);
  return made;
}

/** @param {string} label @param {() => void} onclick @param {string} className "primary", "danger" or "small". */
export const button = (label, onclick, className = "") =>
  element("button", {type: "button", className, onclick}, label);

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => element("label", "field", element("span", "", label), control);

/** @param {string} title @param {(Node | string)[]} children */
export const card = (title, ...children) =>
  element("section", {className: "card", ariaLabel: title}, element("h2", "", title), ...children);

/** Text that is selected as it gets the focus, so that a keyboard can copy it too. @param {string} text */
export function copyable(text) {
  const made = element("pre", {tabIndex: 0, onfocus: () => getSelection()?.selectAllChildren(made)}, text);
  return made;
}

/**
 * Changes only the letters that differ, so that the rest stays selected and is not read out again.
 * @param {Node} node @param {string} text
 */
export function setText(node, text) {
  const old = node.firstChild;
  if (node.textContent === text) return;
  if (!text || !(old instanceof Text) || old.nextSibling) {
    node.textContent = text;
    return;
  }
  const shorter = Math.min(old.length, text.length);
  let head = 0,
    tail = 0;
  while (head < shorter && old.data[head] === text[head]) head++;
  while (head + tail < shorter && old.data.at(-1 - tail) === text.at(-1 - tail)) tail++;
  old.replaceData(head, old.length - head - tail, text.slice(head, text.length - tail));
}

/** Makes a <time> say "3 min ago" by the gateway's clock, and keeps it so.
 * @param {HTMLTimeElement} shown @param {string | null} time */
export function setAge(shown, time) {
  shown.classList.add("age");
  if (shown.dateTime !== (time ?? "")) Object.assign(shown, {dateTime: time ?? "", title: time ? moment(time) : ""});
  setText(shown, ago(time));
  return shown;
}

setInterval(() => {
  for (const shown of document.querySelectorAll("time")) {
    if (shown.matches(".age")) setText(shown, ago(shown.dateTime));
  }
}, 1000);

/** @param {Element} root */
export const hasFocus = (root) => root.contains(document.activeElement);

/** @param {Element} root */
export const isSelected = (root) =>
  getSelection()?.type === "Range" && root.contains(getSelection()?.anchorNode ?? null);

/**
 * Returns a function that shows a list of items in `parent`. An item keeps its element, and so the
 * focus and the selection, for as long as it is listed.
 * @template Item
 * @param {Element} parent
 * @param {(item: Item) => string | number} keyOf
 * @param {(item: Item) => {root: Element, show: (item: Item) => void}} makeView
 * @returns {(items: Item[]) => void}
 */
export function keptList(parent, keyOf, makeView) {
  /** @type {Map<string | number, ReturnType<typeof makeView>>} */
  const views = new Map();
  return (items) => {
    const keys = new Set(items.map(keyOf));
    for (const [key, {root}] of views) {
      if (keys.has(key)) continue;
      root.remove();
      views.delete(key);
    }
    const roots = items.map((item) => {
      const view = views.get(keyOf(item)) ?? makeView(item);
      views.set(keyOf(item), view);
      view.show(item);
      return view.root;
    });
    // An element that is moved loses the focus and the selection, so the others move around it.
    const pinned = roots.find(hasFocus) ?? roots.find(isSelected);
    let next = parent.firstElementChild;
    for (const root of roots) {
      if (root === next || root === pinned) next = root.nextElementSibling;
      else parent.insertBefore(root, next);
    }
  };
}

/** A list of phrases, each in an <li> of `parent`. @param {Element} parent @param {string} className */
export const phraseList = (parent, className = "") =>
  keptList(
    parent,
    (/** @type {string} */ text) => text,
    (text) => ({root: element("li", className, text), show() {}}),
  );

/** Says something that is over, such as "Removed shed.", to the eye and to a screen reader. @param {string} text */
export function announce(text) {
  const toast = element("p", "toast", text);
  byId("toasts").replaceChildren(toast);
  setTimeout(() => toast.remove(), 8000);
}
