// The stretch of time that the history shows, and its spelling in the URL.
/** @import {Range, Span} from "./types.js" */
import {now} from "../state/clock.js";

const MINUTE = 60, HOUR = 3600, DAY = 86_400, YEAR = 365 * DAY;
const SHORTEST_S = 5;
const UNITS = Object.entries({y: YEAR, d: DAY, h: HOUR, m: MINUTE, s: 1});

export const PRESETS = Object.entries({
  "5 min": 5 * MINUTE, "1 h": HOUR, "6 h": 6 * HOUR, "24 h": DAY, "7 d": 7 * DAY, "30 d": 30 * DAY, "1 y": YEAR, All: Infinity,
});

export const nowS = () => now() / 1000;

/** @param {number} time */
export const isoTime = (time) => new Date(Math.round(time * 1000)).toISOString();

/** @param {Range} range @param {number | null} first The node's oldest known time. @returns {Span} */
export function spanOf(range, first) {
  if (!("last" in range)) return range;
  const until = nowS(), length = range.last === Infinity ? Math.max(MINUTE, 1.01 * (until - (first ?? until))) : range.last;
  return {since: Math.max(0, until - length), until};
}

/** The shortest preset that shows a day, or a young node's whole life, and reaches its last reading.
 * @param {number | null} first @param {number | null} latest @returns {Range} */
export function fittingRange(first, latest) {
  const needed = Math.max(Math.min(DAY, nowS() - (first ?? nowS())), 1.25 * (nowS() - (latest ?? nowS())));
  return {last: PRESETS.find(([, length]) => length >= needed)?.[1] ?? Infinity};
}

/** A span within what can be asked for. @param {Span} span @returns {Span} */
export function bounded({since, until}) {
  const widening = Math.max(0, SHORTEST_S - (until - since)) / 2, start = Math.max(0, since - widening);
  return {since: start, until: Math.max(until + widening, start + SHORTEST_S)};
}

/** One that reaches the present follows it from then on. @param {Span} span @returns {Range} */
export function followingIfPresent(span) {
  const {since, until} = bounded(span);
  return until >= nowS() ? {last: Math.round(Math.min(until - since, nowS()))} : {since, until};
}

/** @param {Span} span @param {number} factor Below 1 zooms in. @param {number} around The time that stays in place. */
export const scaled = ({since, until}, factor, around) =>
  ({since: around - (around - since) * factor, until: around + (until - around) * factor});

/** @param {Range} range @returns {Record<string, string>} */
export function toParameters(range) {
  if (!("last" in range)) return {since: isoTime(range.since), until: isoTime(range.until)};
  const [unit, length] = UNITS.find(([, each]) => range.last % each === 0) ?? ["s", 1];
  return {range: range.last === Infinity ? "all" : `${range.last / length}${unit}`};
}

/** Null if they name no range, or none that can be shown. @param {URLSearchParams} parameters @returns {Range | null} */
export function fromParameters(parameters) {
  const text = parameters.get("range")?.toLowerCase() ?? "", [, count, unit] = /^(\d{1,10})([ydhms])$/.exec(text) ?? [];
  if (text === "all") return {last: Infinity};
  if (unit) return {last: Math.max(SHORTEST_S, Number(count) * Object.fromEntries(UNITS)[unit])};
  // In a URL that was typed, the plus of a time zone arrives as a space.
  const time = (/** @type {string} */ name) => Date.parse(parameters.get(name)?.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, "+") ?? "") / 1000;
  return chosenSpan(time("since"), time("until"));
}

/** @param {number} since @param {number} until */
export const chosenSpan = (since, until) => since < until && until > 0 && until < 1000 * YEAR ? bounded({since, until}) : null;
