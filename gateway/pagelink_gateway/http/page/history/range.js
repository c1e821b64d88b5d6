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

/** The seconds in a length such as "2h", as the command line spells it, or else NaN. @param {string} text */
function lengthOf(text) {
  const [, count, unit] = /^(\d{1,10}(?:\.\d{1,9})?) ?([ywdhms])$/i.exec(text) ?? [];
  return unit ? Number(count) * Object.fromEntries([...UNITS, ["w", 7 * DAY]])[unit.toLowerCase()] : NaN;
}

/** A date, or how long ago. Date.parse alone would make a date of almost anything. @param {string} text */
function timeOf(text) {
  // In a URL that was typed, the plus of a time zone arrives as a space.
  return /^\d{4}-\d\d/.test(text) ? Date.parse(text.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, "+")) / 1000 : nowS() - lengthOf(text);
}

/** With no range and no problem if they name none.
 * @param {URLSearchParams} parameters @returns {{range?: Range, problem?: string}} */
export function fromParameters(parameters) {
  const [length, since, until] = ["range", "since", "until"].map((name) => parameters.get(name)?.trim() ?? "");
  const live = (/** @type {number} */ last) => ({range: {last: Math.max(SHORTEST_S, Math.round(last))}});
  if (length.toLowerCase() === "all") return live(Infinity);
  if (lengthOf(length) >= 0) return live(lengthOf(length));
  if (length) return {problem: `The URL's range “${length}” is not a length of time such as 15m, 2h, 7d or 2w, or “all”.`};
  const wrong = [since, until].find((text) => text && Number.isNaN(timeOf(text)));
  if (wrong) return {problem: `The URL's “${wrong}” is not a time such as 2026-03-01T12:00Z or 2h (ago).`};
  if (!since) return until ? {problem: "The URL has “until” without “since”."} : {};
  if (!until) return timeOf(since) <= nowS() ? live(nowS() - timeOf(since)) : {problem: "The URL's “since” lies in the future."};
  const range = chosenSpan(timeOf(since), timeOf(until));
  return range ? {range} : {problem: "The URL's “since” must be before its “until”, and that between 1970 and 2900."};
}

/** @param {number} since @param {number} until */
export const chosenSpan = (since, until) => since < until && until > 0 && until < 1000 * YEAR ? bounded({since, until}) : null;
