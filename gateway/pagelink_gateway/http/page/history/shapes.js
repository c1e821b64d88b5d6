// The lines and bands of a plot. uPlot's own run through a gap and are then clipped, which leaves a stub of the ramp at each end.
/** @import {Plot} from "./types.js" */
import {CHOICE, EVENT} from "../node/kinds.js";
import {isFilled, isStepped, placeOf} from "./rows.js";

/** @typedef {(value: number) => number} ToPixel */

/** The rows between one gap and the next. @param {Plot} plot */
export function runsOf({series}) {
  /** @type {number[][]} */
  const runs = [];
  for (const row of series.time.keys()) {
    if (!isFilled(series, row)) continue;
    if (row && isFilled(series, row - 1)) runs[runs.length - 1].push(row);
    else runs.push([row]);
  }
  return runs;
}

/** Null where no one level would be true: the mean of two options' numbers may be a third that was never chosen.
 * @param {Plot} plot @param {number} row */
export function levelOf({series}, row) {
  if (series.kind === EVENT) return series.count[row] || null;
  return series.kind === CHOICE && series.least[row] !== series.most[row] ? null : series.mean[row];
}

/** @param {Plot} plot @param {ToPixel} x @param {ToPixel} y @param {number} thinnest The width of a band that has one row. */
export function shapesOf(plot, x, y, thinnest) {
  const {series, step} = plot, line = new Path2D(), band = new Path2D();
  const at = (/** @type {number} */ row) => x(placeOf(plot, row));
  const least = (/** @type {number} */ row) => y(series.least[row] ?? 0), most = (/** @type {number} */ row) => y(series.most[row] ?? 0);

  /** @param {number[]} run */
  function addMarks(run) {
    for (const row of run) {
      line.moveTo(at(row), y(0));
      line.lineTo(at(row), y(series.count[row]));
    }
  }

  /** @param {number[]} run */
  function addSteps(run) {
    let isJoined = false;
    for (const [index, row] of run.entries()) {
      const level = levelOf(plot, row), start = x(series.time[row]);
      const end = index + 1 < run.length ? x(series.time[row + 1]) : x(series.time[row] + step);
      if (least(row) !== most(row)) band.rect(start, most(row), Math.max(thinnest, end - start), least(row) - most(row));
      if (level !== null) {
        line[isJoined ? "lineTo" : "moveTo"](start, y(level));
        line.lineTo(end, y(level));
      }
      isJoined = level !== null;
    }
  }

  /** @param {number[]} run */
  function addCurve(run) {
    const [first] = run;
    if (run.length === 1) return band.rect(at(first) - thinnest / 2, most(first), thinnest, least(first) - most(first));
    for (const row of run) line[row === first ? "moveTo" : "lineTo"](at(row), y(series.mean[row] ?? 0));
    for (const row of run) band[row === first ? "moveTo" : "lineTo"](at(row), most(row));
    for (const row of [...run].reverse()) band.lineTo(at(row), least(row));
    band.closePath();
  }

  runsOf(plot).forEach(series.kind === EVENT ? addMarks : isStepped(series) ? addSteps : addCurve);
  return {line, band};
}
