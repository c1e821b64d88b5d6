// One channel's plot, with its caption and its readout. It is drawn only while it is near the screen.
/** @import {Plot, Steering} from "./types.js" */
import {element, setText} from "../elements.js";
import {EVENT} from "../node/kinds.js";
import {makeChart} from "./chart.js";
import {listenToKeys, listenToPointers} from "./gestures.js";
import {filledRowsInView, isFilled, isStepped, placeOf, wordsFor} from "./rows.js";
import {levelOf} from "./shapes.js";
import {stamp} from "./times.js";

// How far from a lone point, or into a gap, a pointer still reads the point.
const REACH_PX = 12;
const darkness = matchMedia("(prefers-color-scheme: dark)");

/** The row that a pointer at this time reads, if any. @param {Plot} plot @param {number} time @param {number} reach In seconds. */
function rowAt(plot, time, reach) {
  const {series} = plot, distance = (/** @type {number} */ row) => Math.abs(placeOf(plot, row) - time);
  const before = series.time.filter((_, row) => placeOf(plot, row) <= time).length - 1;
  if (before >= 0 && !distance(before)) return isFilled(series, before) ? before : undefined;
  const isOnLine = series.kind !== EVENT && isFilled(series, before) && isFilled(series, before + 1);
  if (isOnLine && isStepped(series) && !plot.step) return before;
  const [nearest] = filledRowsInView(plot).sort((a, b) => distance(a) - distance(b));
  return nearest !== undefined && (isOnLine || distance(nearest) <= reach + plot.step / 2) ? nearest : undefined;
}

/** @param {Plot} plot @param {Steering} steering @param {string} helpId Of the element that explains the keys. */
export function makeFigure(plot, steering, helpId) {
  const {name, unit, kind} = plot.series, earlier = element("span", "tag warn");
  const value = element("strong"), detail = element("span"), when = element("span", "when");
  const host = element("div", {className: "plot", tabIndex: 0, role: "application", ariaRoleDescription: "plot", ariaLabel: name});
  const rule = element("div", {className: "plot-rule", hidden: true}), dot = element("div", {className: "plot-dot", hidden: true});
  const readout = element("p", "readout", value, " ", detail, " ", when);
  const root = element("figure", "",
    element("figcaption", "", element("h3", "", name), ...(unit ? [" ", element("span", "quiet", unit)] : []), " ", earlier), readout, host);
  host.setAttribute("aria-describedby", helpId);
  host.classList.toggle("low", kind === EVENT || (isStepped(plot.series) && plot.series.options.length <= 4));
  /** @type {ReturnType<typeof makeChart> | undefined} */
  let chart;
  /** @type {number | null} */
  let pointed = null;
  let isNear = false;

  /** @param {{value: string, detail: string}} words @param {string} time */
  function say(words, time) {
    setText(value, words.value);
    setText(detail, words.detail && `(${words.detail})`);
    setText(when, time);
    readout.classList.toggle("pointed", Boolean(time));
  }

  function showPointed() {
    const {series, since, until} = plot, nothing = {value: kind === EVENT ? "No events" : "No value", detail: ""};
    rule.hidden = dot.hidden = true;
    if (!chart || pointed === null || pointed < since || pointed > until) {
      const rows = filledRowsInView(plot);
      return say(rows.length ? wordsFor(series, rows) : {value: `${nothing.value} in this range`, detail: ""}, "");
    }
    const row = rowAt(plot, pointed, REACH_PX * (until - since) / chart.area.clientWidth);
    const left = (/** @type {number} */ time) => `${100 * (time - since) / (until - since)}%`;
    rule.hidden = false;
    rule.style.left = left(pointed);
    if (row === undefined) return say(nothing, stamp(pointed));
    const level = levelOf(plot, row);
    dot.hidden = level === null || placeOf(plot, row) < since;
    Object.assign(dot.style, {left: left(placeOf(plot, row)), top: `${chart.heightOf(level ?? 0)}px`});
    say(wordsFor(series, [row]), stamp(series.time[row], plot.step));
  }

  function draw() {
    setText(earlier, plot.isEarlier ? "earlier firmware" : "");
    earlier.hidden = !plot.isEarlier;
    if (isNear && host.clientWidth) {
      if (!chart) {
        chart = makeChart(host, plot);
        chart.area.append(rule, dot);
        listenToPointers(chart.area, () => plot, steering);
      }
      chart.draw(plot);
    }
    showPointed();
  }

  const nearing = new IntersectionObserver((entries) => {
    isNear = entries[entries.length - 1].isIntersecting;
    draw();
  }, {rootMargin: "300px"}), resizing = new ResizeObserver(draw);
  nearing.observe(host);
  resizing.observe(host);
  darkness.addEventListener("change", draw);
  listenToKeys(host, () => ({plot, pointed, readout: readout.textContent ?? ""}), steering);

  return {
    root,
    /** @param {Plot} fresh */
    show(fresh) {
      plot = fresh;
      draw();
    },
    /** @param {number | null} time */
    point(time) {
      pointed = time;
      if (isNear) showPointed();
    },
    destroy() {
      nearing.disconnect();
      resizing.disconnect();
      darkness.removeEventListener("change", draw);
      chart?.destroy();
    },
  };
}
