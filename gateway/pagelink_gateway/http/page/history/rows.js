// The rows of a series: which hold something, where they stand, and what they say.
/** @import {Plot, Series} from "./types.js" */
import {BOOLEAN, CHOICE, EVENT} from "../node/kinds.js";
import {counted} from "../words.js";

/** New firmware can keep a channel's name and change its unit or its kind.
 * @param {{name: string, unit: string, kind: number}} channel */
export const keyOf = ({name, unit, kind}) => JSON.stringify([name, unit, kind]);

/** False for a gap. @param {Series} series @param {number} row */
export const isFilled = (series, row) => series.kind === EVENT ? series.count[row] > 0 : (series.mean[row] ?? null) !== null;

/** @param {Series} series */
export const isStepped = ({kind}) => kind === BOOLEAN || kind === CHOICE;

/** A summary stands in the middle of its step, as far as that is in view. @param {Plot} plot @param {number} row */
export function placeOf({series, step, since, until}, row) {
  const start = series.time[row], middle = start + step / 2;
  return start <= until && start + step >= since ? Math.min(until, Math.max(since, middle)) : middle;
}

/** Gaps too. @param {Plot} plot */
export const rowsInView = (plot) =>
  [...plot.series.time.keys()].filter((row) => placeOf(plot, row) >= plot.since && placeOf(plot, row) <= plot.until);

/** @param {Plot} plot */
export const filledRowsInView = (plot) => rowsInView(plot).filter((row) => isFilled(plot.series, row));

/** @param {Series} series @param {number[]} rows Filled ones, and at least one. */
export function summaryOf(series, rows) {
  const count = rows.reduce((sum, row) => sum + series.count[row], 0);
  return {
    count,
    least: Math.min(...rows.map((row) => series.least[row] ?? 0)),
    mean: rows.reduce((sum, row) => sum + (series.mean[row] ?? 0) * series.count[row], 0) / count,
    most: Math.max(...rows.map((row) => series.most[row] ?? 0)),
  };
}

/** A total has up to 15 digits. What follows them is a double's noise. @param {number} value */
const exact = (value) => `${Number(value.toPrecision(15))}`;

/** @param {Series} series @param {number} value */
export const levelName = ({kind, options}, value) => (kind === BOOLEAN ? ["off", "on"] : options)[value] ?? `${value}`;

/** What some rows say, and how far their readings differ. @param {Series} series @param {number[]} rows */
export function wordsFor(series, rows) {
  const {count, least, mean, most} = summaryOf(series, rows), unit = series.unit && ` ${series.unit}`;
  const readings = counted(count, "reading");
  if (series.kind === EVENT) return {value: counted(count, "event"), detail: ""};
  if (least === most) return {value: isStepped(series) ? levelName(series, least) : exact(least) + unit, detail: count > 1 ? readings : ""};
  if (series.kind === BOOLEAN) return {value: `on in ${Math.min(99, Math.max(1, Math.round(100 * mean)))}%`, detail: `of ${readings}`};
  if (series.kind === CHOICE) return {value: `${levelName(series, least)} to ${levelName(series, most)}`, detail: readings};
  const decimals = Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(most - least))));
  return {value: `mean ${exact(Number(mean.toFixed(decimals)))}${unit}`, detail: `${exact(least)} to ${exact(most)}, ${readings}`};
}
