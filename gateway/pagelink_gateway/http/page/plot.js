// One channel over time, as SVG.
/** @import {Point} from "./types.js" */

const WIDTH = 480, HEIGHT = 150, LEFT = 56, TOP = 8, BOTTOM = HEIGHT - 22;

/** @param {string} name @param {Record<string, string | number>} attributes */
function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, `${value}`);
  made.textContent = text;
  return made;
}

/** @param {number} time @param {number} span */
function clock(time, span) {
  const date = new Date(time);
  return span > 86_400_000 ? date.toLocaleDateString() : date.toLocaleTimeString();
}

/** @param {Point[]} points Oldest first. @param {string} title */
export function plot(points, title) {
  const onOff = typeof points[0][1] === "boolean";
  const values = points.map(([, value]) => Number(value));
  const [low, high] = onOff ? [0, 1] : [Math.min(...values), Math.max(...values)];
  const start = points[0][0], span = points[points.length - 1][0] - start;
  const x = (/** @type {number} */ time) => LEFT + (span ? (time - start) / span : 1) * (WIDTH - LEFT - 2);
  const y = (/** @type {number} */ value) => BOTTOM - (high > low ? (value - low) / (high - low) : 0.5) * (BOTTOM - TOP);

  const svg = shape("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title});
  for (const level of new Set([low, high])) {
    const label = onOff ? ["off", "on"][level] : String(Number(level.toPrecision(7)));
    svg.append(
      shape("line", {x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level)}),
      shape("text", {x: LEFT - 6, y: y(level) + 4, "text-anchor": "end"}, label),
    );
  }
  const steps = points.map(([time, , broken], i) => broken ? `M${x(time)} ${y(values[i])}h0`
    : `${onOff ? `H${x(time)}V` : `L${x(time)} `}${y(values[i])}`);
  svg.append(
    shape("text", {x: LEFT, y: HEIGHT - 4}, clock(start, span)),
    shape("text", {x: WIDTH, y: HEIGHT - 4, "text-anchor": "end"}, clock(start + span, span)),
    shape("path", {d: `M${x(start)} ${y(values[0])}${steps.join("")}`}),
  );
  return svg;
}
