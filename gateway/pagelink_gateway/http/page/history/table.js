// The points of the plots as a table, newest first.
/** @import {Plot} from "./types.js" */
import {button, element, keptList, setText} from "../elements.js";
import {EVENT} from "../node/kinds.js";
import {grouped} from "../words.js";
import {isFilled, keyOf, rowsInView, wordsFor} from "./rows.js";
import {stamp} from "./times.js";

const PAGE_ROWS = 25;

/** @typedef {{key: string, value: string, detail: string}} Cell */
/** @typedef {{key: string, time: number, cells: Map<Plot, number>}} Line */

/** Two readings can have the same time, and each then gets a line. @param {Plot[]} plots */
function linesOf(plots) {
  /** @type {Map<string, Line>} */
  const lines = new Map();
  for (const plot of plots) {
    let repeat = 0;
    for (const row of rowsInView(plot)) {
      const time = plot.series.time[row];
      repeat = time === plot.series.time[row - 1] ? repeat + 1 : 0;
      if (plot.series.kind === EVENT && !isFilled(plot.series, row)) continue;
      const key = `${time} ${repeat}`, line = lines.get(key) ?? {key, time, cells: new Map()};
      lines.set(key, line);
      line.cells.set(plot, row);
    }
  }
  return [...lines.values()].sort((a, b) => a.time - b.time).reverse();
}

/** @param {HTMLElement} row @param {"th" | "td"} name */
function cellsIn(row, name) {
  return keptList(row, (/** @type {Cell} */ {key}) => key, ({key}) => {
    const value = element("span"), detail = element("small");
    const root = key && name === "td" ? element("td") : element("th", {scope: name === "td" ? "row" : "col"});
    root.append(value, " ", detail);
    return {root, show(cell) {
      setText(value, cell.value);
      setText(detail, cell.detail);
    }};
  });
}

export function makeTable() {
  /** @type {Plot[]} */
  let plots = [];
  /** @type {Line[]} */
  let lines = [];
  // Any page but the first holds on to its top line, so that fresh readings do not push it along.
  let top = Infinity, start = 0;
  const head = element("tr"), body = element("tbody"), showHead = cellsIn(head, "th"), where = element("span", "quiet");
  const newer = button("Newer", () => turn(-PAGE_ROWS), "small"), older = button("Older", () => turn(PAGE_ROWS), "small");

  /** @param {Line} line @param {Plot} plot @returns {Cell} */
  function cellOf({cells}, plot) {
    const {series} = plot, row = cells.get(plot), key = keyOf(series);
    if (row === undefined) return {key, value: "", detail: ""};
    return isFilled(series, row) ? {key, ...wordsFor(series, [row])} : {key, value: "", detail: "gap"};
  }

  const showLines = keptList(body, (/** @type {Line} */ {key}) => key, () => {
    const root = element("tr"), showCells = cellsIn(root, "td");
    const show = (/** @type {Line} */ line) =>
      showCells([{key: "", value: stamp(line.time, plots[0].step), detail: ""}, ...plots.map((plot) => cellOf(line, plot))]);
    return {root, show};
  });

  function draw() {
    start = Math.max(0, lines.findIndex(({time}) => time <= top));
    const page = lines.slice(start, start + PAGE_ROWS);
    showHead([{key: "", value: "Time", detail: ""},
      ...plots.map(({series, isEarlier}) => ({key: keyOf(series), value: series.name, detail: isEarlier ? "earlier firmware" : ""}))]);
    showLines(page);
    setText(where, page.length ? `Rows ${grouped(start + 1)} to ${grouped(start + page.length)} of ${grouped(lines.length)}` : "No readings");
    newer.ariaDisabled = `${!start}`;
    older.ariaDisabled = `${start + PAGE_ROWS >= lines.length}`;
  }

  /** @param {number} by */
  function turn(by) {
    if (start + by >= lines.length) return;
    top = start + by > 0 ? lines[start + by].time : Infinity;
    draw();
  }

  return {
    root: element("div", "stack",
      element("div", {className: "history-table", tabIndex: 0, role: "group", ariaLabel: "History as a table"},
        element("table", "", element("thead", "", head), body)),
      element("div", "title", where, element("div", "actions", newer, older))),
    /** @param {Plot[]} fresh */
    show(fresh) {
      plots = fresh;
      lines = linesOf(plots);
      draw();
    },
    rewind() {
      top = Infinity;
    },
  };
}
