// A table of plain text, which keeps its rows as it is refreshed.
import {element, keptList, setText} from "./elements.js";

/**
 * @template Item
 * @typedef {[heading: string, cell: (cell: HTMLTableCellElement, item: Item) => void]} Column
 */

/** @template Item @param {string} heading @param {(item: Item) => string} text @returns {Column<Item>} */
export const textColumn = (heading, text) => [heading, (cell, item) => setText(cell, text(item))];

/**
 * A column whose cells each hold one element, which is made once.
 * @template Item
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {string} heading @param {Name} name @param {(made: HTMLElementTagNameMap[Name], item: Item) => void} show
 * @returns {Column<Item>}
 */
export const elementColumn = (heading, name, show) => [
  heading,
  (cell, item) => show(cell.querySelector(name) ?? cell.appendChild(element(name)), item),
];

/**
 * @template Item
 * @param {Column<Item>[]} columns @param {(item: Item) => string | number} keyOf @param {string} whenEmpty
 */
export function keptTable(columns, keyOf, whenEmpty) {
  const rows = element("tbody"),
    none = element("p", {className: "quiet", hidden: true}, whenEmpty);
  const headings = element("tr", "", ...columns.map(([heading]) => element("th", {scope: "col"}, heading)));
  const table = element("table", {className: "folding", hidden: true}, element("thead", "", headings), rows);
  const showRows = keptList(rows, keyOf, () => {
    const cells = columns.map(([heading]) => {
      const cell = element("td");
      cell.dataset.label = heading;
      return cell;
    });
    return {
      root: element("tr", "", ...cells),
      show(item) {
        for (const [index, [, fill]] of columns.entries()) fill(cells[index], item);
      },
    };
  });
  return {
    root: element("div", "", table, none),
    show(/** @type {Item[]} */ items) {
      table.hidden = !items.length;
      none.hidden = items.length > 0;
      showRows(items);
    },
  };
}
