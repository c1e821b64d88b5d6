// Making and keeping elements. Whatever comes from a node reaches them only as a text node.
/** @import {Elements} from "./types.js" */

/** @template {string} Id @param {Id} id */
export const byId = (id) => /** @type {Elements[Id]} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name @param {string} className @param {(Node | string)[]} children
 */
export function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), {className});
  made.append(...children);
  return made;
}

/**
 * Text that has not changed stays selected, and is not read out again.
 * @param {Node} node @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Returns a function that shows a list of items in `parent`. An item keeps its element, and so the
 * focus, for as long as it is listed.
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
    items.forEach((item, index) => {
      const view = views.get(keyOf(item)) ?? makeView(item);
      views.set(keyOf(item), view);
      view.show(item);
      if (parent.children[index] !== view.root) parent.insertBefore(view.root, parent.children[index] ?? null);
    });
  };
}
