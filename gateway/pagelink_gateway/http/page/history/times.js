// Times on a plot, in the browser's time zone.

const MINUTE = 60, DAY = 86_400;
const UNITS = Object.entries({day: DAY, hour: 3600, minute: MINUTE, second: 1});

/** @param {Intl.DateTimeFormatOptions} options */
function format(options) {
  const made = new Intl.DateTimeFormat([], {hourCycle: "h23", ...options});
  return (/** @type {number} */ time) => made.format(time * 1000);
}

const year = format({year: "numeric"}), month = format({month: "short"}), day = format({day: "numeric", month: "short"});
const minute = format({timeStyle: "short"}), second = format({timeStyle: "medium"});
const tenth = format({hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 1});
const toMinute = format({dateStyle: "medium", timeStyle: "short"}), toSecond = format({dateStyle: "medium", timeStyle: "medium"});

/** @param {number} time @param {number} step */
export const stamp = (time, step = 0) => step >= MINUTE && time % MINUTE === 0 ? toMinute(time) : toSecond(time);

/** uPlot takes 30 days for a calendar month, and 365 for a year. */
export const TICKS_APART = [
  ...[0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 7, 15, 30, 60, 90, 180].map((days) => days * DAY),
  ...[1, 2, 5, 10, 25, 100, 500].map((years) => years * 365 * DAY),
];

/** Each has a second line where the day, or the year, changes. @param {number[]} ticks @param {number} apart */
export function tickLabels(ticks, apart) {
  if (apart >= 365 * DAY) return ticks.map(year);
  const fine = apart >= 28 * DAY ? month : apart >= DAY ? day : apart >= MINUTE ? minute : apart >= 1 ? second : tenth;
  const coarse = ticks.map(apart >= DAY ? year : day);
  return ticks.map((tick, index) => coarse[index] === coarse[index - 1] ? fine(tick) : `${fine(tick)}\n${coarse[index]}`);
}

/** Such as "15 minutes". @param {number} step */
export function stepName(step) {
  const [unit, length] = UNITS.find(([, each]) => step % each === 0) ?? ["second", 1];
  return step === length ? `one ${unit}` : `${Number((step / length).toPrecision(6))} ${unit}s`;
}

export const TIME_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** As a datetime-local field holds it. @param {number} time */
export function fieldValue(time) {
  const behindMs = new Date(time * 1000).getTimezoneOffset() * 60_000;
  return new Date(time * 1000 - behindMs).toISOString().slice(0, "2026-03-01T12:00:00".length);
}
