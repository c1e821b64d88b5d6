// One series on a canvas, by uPlot.
/** @import {Plot} from "./types.js" */
import {CHOICE, EVENT} from "../node/kinds.js";
import uPlot from "../vendor/uPlot.js";
import {filledRowsInView, isStepped, levelName, placeOf, summaryOf} from "./rows.js";
import {levelOf, runsOf, shapesOf} from "./shapes.js";
import {TICKS_APART, tickLabels} from "./times.js";

const FONT = "12px system-ui, sans-serif", DOT_PX = 6, LABEL_LETTERS = 10, LABEL_HEIGHT_PX = 15;
// The same for most plots, so that their times stand above each other.
const USUAL_AXIS_PX = 64, USUAL_AXIS_SHARE = 0.14;

/** @param {string} name One of the style sheet's. */
const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @param {Plot} plot */
const levelCount = ({series}) => series.kind === CHOICE ? series.options.length : 2;

/** @param {Plot} plot @returns {{min: number, max: number}} */
function valueRange(plot) {
  const {series} = plot, rows = filledRowsInView(plot);
  if (isStepped(series)) return {min: -0.3, max: levelCount(plot) - 0.7};
  if (series.kind === EVENT) return {min: 0, max: 1.2 * Math.max(1, ...rows.map((row) => series.count[row]))};
  if (!rows.length) return {min: 0, max: 1};
  const {least, most} = summaryOf(series, rows);
  const margin = Math.max((most - least) / 10 || Math.abs(most) / 100 || 1, Math.abs(most) * 1e-12, 1e-12);
  return {min: least - margin, max: most + margin};
}

/** Every point while there is room, and otherwise those of a run that is too short to show as a line.
 * @param {Plot} plot @param {uPlot} chart */
function dottedRows(plot, chart) {
  const rows = filledRowsInView(plot), x = (/** @type {number} */ row) => chart.valToPos(placeOf(plot, row), "x");
  const areSpaced = rows.every((row, index) => !index || x(row) - x(rows[index - 1]) >= 2 * DOT_PX);
  const lone = new Set(runsOf(plot).filter((run) => x(run[run.length - 1]) - x(run[0]) < DOT_PX).map(([first]) => first));
  return rows.filter((row) => levelOf(plot, row) !== null && (areSpaced || plot.series.kind === EVENT || lone.has(row)));
}

/** @param {() => Plot} shown @returns {uPlot.Axis} */
function valueAxis(shown) {
  const {series} = shown();
  if (isStepped(series)) {
    return {
      splits(chart) {
        const count = levelCount(shown()), every = Math.ceil(count * LABEL_HEIGHT_PX * uPlot.pxRatio / chart.bbox.height) || 1;
        return [...Array(count).keys()].filter((level) => level % every === 0);
      },
      values: (_, levels) => levels.map((level) => [...levelName(shown().series, level)])
        .map((letters) => letters.length > LABEL_LETTERS ? `${letters.slice(0, LABEL_LETTERS - 1).join("")}…` : letters.join("")),
    };
  }
  if (series.kind === EVENT) return {values: (_, counts) => counts.map((count) => Number.isInteger(count) ? `${count}` : "")};
  return {values: (_, ticks) => ticks.map((tick) => filledRowsInView(shown()).length ? `${Number(tick.toPrecision(15))}` : "")};
}

/** @param {uPlot} chart @param {string[] | null} labels */
function axisWidth({ctx, width}, labels) {
  ctx.save();
  ctx.font = FONT;
  const widest = Math.max(0, ...(labels ?? []).map((label) => ctx.measureText(label ?? "").width));
  ctx.restore();
  return Math.ceil(Math.max(Math.min(USUAL_AXIS_PX, USUAL_AXIS_SHARE * width), widest + 10));
}

/** @param {HTMLElement} host @param {Plot} plot */
export function makeChart(host, plot) {
  const axis = {font: FONT, stroke: colour("--quiet"), ticks: {show: false}, grid: {stroke: colour("--line"), width: 1}};
  const size = () => ({width: host.clientWidth, height: host.clientHeight});
  const chart = new uPlot({
    ...size(),
    padding: [8, 14, 0, 0],
    legend: {show: false},
    // uPlot's own cursor knows only the mouse.
    cursor: {show: false},
    select: {show: false, left: 0, top: 0, width: 0, height: 0},
    scales: {x: {auto: false}, y: {auto: false}},
    axes: [
      {...axis, size: 38, space: 66, incrs: TICKS_APART, lineGap: 1.25, values: (_, ticks, __, ___, apart) => tickLabels(ticks, apart)},
      {...axis, size: axisWidth, space: 28, ...valueAxis(() => plot)},
    ],
    series: [{}, {
      width: 1.75,
      stroke: colour("--accent"),
      fill: colour("--band"),
      points: {show: false, size: DOT_PX, fill: colour("--accent"), filter: (self) => dottedRows(plot, self)},
      paths(self) {
        const toPixel = (/** @type {string} */ scale) => (/** @type {number} */ value) => self.valToPos(value, scale, true);
        const {line, band} = shapesOf(plot, toPixel("x"), toPixel("y"), 3 * uPlot.pxRatio);
        return {stroke: line, fill: band};
      },
    }],
  }, [[], []], host);

  return {
    /** The part of the plot that lies within the axes. */
    area: chart.over,

    /** @param {Plot} fresh */
    draw(fresh) {
      plot = fresh;
      const rows = [...plot.series.time.keys()];
      chart.batch(() => {
        if (chart.width !== host.clientWidth || chart.height !== host.clientHeight) chart.setSize(size());
        chart.setData([rows.map((row) => placeOf(plot, row)), rows.map((row) => levelOf(plot, row))], false);
        chart.setScale("x", {min: plot.since, max: plot.until});
        chart.setScale("y", valueRange(plot));
      });
    },

    /** From the top of `area`. @param {number} level */
    heightOf: (level) => chart.valToPos(level, "y"),
    destroy: () => chart.destroy(),
  };
}
