// Reading and zooming a plot by mouse, touch and keyboard.
/** @import {Plot, Span, Steering} from "./types.js" */
import {element} from "../elements.js";
import {scaled} from "./range.js";
import {placeOf, rowsInView} from "./rows.js";

const LEAST_DRAG_PX = 6, LEAST_PINCH_PX = 20, ROWS_IN_A_PAGE = 10;

/** A mouse reads by hovering, and zooms by dragging. One finger reads, and two zoom.
 * @param {HTMLElement} area @param {() => Span} shown @param {Steering} steering */
export function listenToPointers(area, shown, steering) {
  const selection = area.appendChild(element("div", {className: "plot-selection", hidden: true}));
  /** Each pointer that is down: where it went down, and where it is, as shares of the width.
   * @type {Map<number, {from: number, to: number}>} */
  const down = new Map();
  /** @type {{before: Span, now: Span} | undefined} */
  let pinch;

  /** @param {PointerEvent} event */
  function shareOf({clientX}) {
    const {left, width} = area.getBoundingClientRect();
    return Math.min(1, Math.max(0, (clientX - left) / width));
  }

  /** @param {number} share */
  const timeAt = (share, {since, until} = shown()) => since + share * (until - since);
  /** @param {{from: number, to: number}} pointer */
  const isDrag = ({from, to}) => Math.abs(to - from) * area.clientWidth >= LEAST_DRAG_PX;

  /** The middle of the two fingers stays over the same time. @param {Span} before */
  function pinched(before) {
    const [a, b] = down.values(), apart = (/** @type {number} */ share) => Math.max(Math.abs(share), LEAST_PINCH_PX / area.clientWidth);
    const middle = (a.from + b.from) / 2, span = scaled(before, apart(a.from - b.from) / apart(a.to - b.to), timeAt(middle, before));
    const shift = (middle - (a.to + b.to) / 2) * (span.until - span.since);
    return {since: span.since + shift, until: span.until + shift};
  }

  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || down.size === 2) return;
    area.setPointerCapture(event.pointerId);
    for (const pointer of down.values()) pointer.from = pointer.to;
    down.set(event.pointerId, {from: shareOf(event), to: shareOf(event)});
    steering.hold(true);
    if (down.size === 2) pinch = {before: shown(), now: shown()};
    steering.point(pinch ? null : timeAt(shareOf(event)));
  });

  area.addEventListener("pointermove", (event) => {
    const pointer = down.get(event.pointerId);
    if (pointer) pointer.to = shareOf(event);
    if (pinch) {
      pinch.now = pinched(pinch.before);
      steering.preview(pinch.now);
    } else if (pointer || event.pointerType !== "touch") steering.point(timeAt(shareOf(event)));
    if (!pointer || event.pointerType === "touch") return;
    selection.hidden = !isDrag(pointer);
    selection.style.left = `${100 * Math.min(pointer.from, pointer.to)}%`;
    selection.style.right = `${100 * (1 - Math.max(pointer.from, pointer.to))}%`;
  });

  /** @param {PointerEvent} event */
  function release(event) {
    const pointer = down.get(event.pointerId);
    if (!pointer) return;
    const [since, until] = [timeAt(pointer.from), timeAt(pointer.to)].sort((a, b) => a - b);
    if (pinch) steering.go({since: pinch.now.since, until: pinch.now.until});
    else if (event.type === "pointercancel") steering.point(null);
    else if (!selection.hidden) steering.go({since, until});
    pinch = undefined;
    selection.hidden = true;
    down.clear();
    steering.hold(false);
  }

  area.addEventListener("pointerup", release);
  area.addEventListener("pointercancel", release);
  // A finger leaves as soon as it is lifted, and what it pointed at is to stay readable.
  area.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && steering.point(null));
  area.addEventListener("dblclick", () => steering.back());
}

/** @param {HTMLElement} host @param {() => {plot: Plot, pointed: number | null, readout: string}} shown @param {Steering} steering */
export function listenToKeys(host, shown, steering) {
  /** @param {number} by In rows. */
  function move(by) {
    const {plot, pointed} = shown(), times = rowsInView(plot).map((row) => placeOf(plot, row));
    const ahead = by > 0 ? times.filter((time) => time > (pointed ?? -Infinity)) : times.filter((time) => time < (pointed ?? Infinity)).reverse();
    if (ahead.length) steering.point(ahead[Math.min(ahead.length, Math.abs(by)) - 1]);
    steering.say(shown().readout);
  }

  const zoomIn = () => steering.zoom(0.5, shown().pointed);
  const actions = new Map(Object.entries({
    ArrowLeft: () => move(-1), ArrowRight: () => move(1),
    PageUp: () => move(-ROWS_IN_A_PAGE), PageDown: () => move(ROWS_IN_A_PAGE),
    Home: () => move(-Infinity), End: () => move(Infinity),
    "Shift ArrowLeft": () => steering.pan(-0.5), "Shift ArrowRight": () => steering.pan(0.5),
    "+": zoomIn, "=": zoomIn, "-": () => steering.zoom(2, shown().pointed),
    Backspace: () => steering.back(), Escape: () => steering.point(null),
  }));
  host.addEventListener("keydown", (event) => {
    const action = (event.shiftKey && actions.get(`Shift ${event.key}`)) || actions.get(event.key);
    if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
  host.addEventListener("blur", () => host.matches(":hover") || steering.point(null));
}
