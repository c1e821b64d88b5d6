// The fleet's order, chosen by a column's heading or from a list.
/** @import {Query} from "./query.js" */
import {button, element} from "../elements.js";

/** @type {[label: string, sort?: string, className?: string][]} */
const COLUMNS = [
  ["Name", "name"],
  ["State", "state"],
  ["Last heard", "last_heard"],
  ["Last values"],
  ["Signal", "rssi"],
  ["Readings", "readings", "number"],
  ["Lost", "lost", "number"],
  ["Firmware", "version"],
];
export const BY_ATTENTION = "attention";
const LABELS = new Map([
  [BY_ATTENTION, "Attention"],
  ...COLUMNS.flatMap(([label, sort]) => (sort ? [/** @type {const} */ ([sort, label])] : [])),
]);

/** @param {string} sort */
export const isSort = (sort) => LABELS.has(sort);

/** @param {Pick<Query, "sort" | "descending">} first @param {(order: Pick<Query, "sort" | "descending">) => void} choose */
export function sorting(first, choose) {
  let {sort, descending} = first;
  const list = element(
    "select",
    {onchange: () => change(list.value, false)},
    ...[...LABELS].map(([key, label]) => new Option(label, key)),
  );
  const reverse = button("Reverse", () => change(sort, !descending));
  const headings = COLUMNS.map(([label, key, className = ""]) =>
    element(
      "th",
      {scope: "col", className},
      key ? button(label, () => change(key, key === sort && !descending)) : label,
    ),
  );

  function show() {
    list.value = sort;
    reverse.ariaPressed = `${descending}`;
    headings.forEach((heading, index) => {
      heading.ariaSort = COLUMNS[index][1] === sort ? (descending ? "descending" : "ascending") : null;
    });
  }

  /** @param {string} newSort @param {boolean} newDescending */
  function change(newSort, newDescending) {
    [sort, descending] = [newSort, newDescending];
    show();
    choose({sort, descending});
  }

  show();
  return {
    headings,
    controls: element("div", "actions", element("label", "check", element("span", "quiet", "Sort by"), list), reverse),
  };
}
