// The plots of a node. This module brings in uPlot, so it is loaded only when there is something to draw.
/** @import {Plot, Steering} from "./types.js" */
import {keptList} from "../elements.js";
import {makeFigure} from "./figure.js";
import {keyOf} from "./rows.js";

/** @param {HTMLElement} parent @param {Steering} steering @param {string} helpId */
export function makeFigures(parent, steering, helpId) {
  /** @type {Set<ReturnType<typeof makeFigure>>} */
  const figures = new Set();
  const showPlots = keptList(parent, (/** @type {Plot} */ {series}) => keyOf(series), (plot) => {
    const figure = makeFigure(plot, steering, helpId);
    figures.add(figure);
    return figure;
  });
  return {
    /** @param {Plot[]} plots */
    show(plots) {
      showPlots(plots);
      for (const figure of figures) {
        if (figure.root.parentNode) continue;
        figure.destroy();
        figures.delete(figure);
      }
    },
    /** @param {number | null} time */
    point(time) {
      for (const figure of figures) figure.point(time);
    },
  };
}
