// Times, values, firmware and updates, in words.
/** @import {Firmware, NodeStatus, NodeUpdate, Progress, Reading} from "./types.js" */
import {now} from "./state/clock.js";

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];
const RESET_CAUSES = new Map([
  ["brown-out", "low voltage"],
  ["watchdog", "watchdog, after a hang"],
  ["software", "asked for by its program"],
  ["update", "firmware update"],
  ["trial", "new firmware timed out"],
]);

/** @param {number} seconds */
function duration(seconds) {
  const [unit, length] = UNITS.find(([, s]) => seconds >= 2 * s) ?? ["s", 1];
  return `${Math.round(seconds / length)} ${unit}`;
}

/** @param {string | null} time */
export const ago = (time) => (time ? `${duration(Math.max(0, (now() - Date.parse(time)) / 1000))} ago` : "never");

/** @param {string | number} time */
export const moment = (time) =>
  new Date(time).toLocaleString([], {dateStyle: "medium", timeStyle: "medium", hourCycle: "h23"});

/** The same whatever the case, the spacing and the Unicode form. @param {string} text */
export const folded = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.max(0, Math.floor(Math.log10(Math.abs(bytes) / 0.9995) / 3)));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** One of a reading's values, with its unit. @param {Reading} reading @param {string} name */
export function spelled(reading, name) {
  const value = reading.values[name];
  if (value === null) return "unknown";
  if (typeof value === "boolean") return value ? "on" : "off";
  const unit = Object.hasOwn(reading.units, name) ? reading.units[name] : "";
  return (typeof value === "string" ? value : JSON.stringify(value)) + (unit && ` ${unit}`);
}

/** The class of a `.badge` for a node's state. @param {string} state */
export const toneOf = (state) => (state === "online" ? "good" : state === "offline" ? "bad" : "");

/** @param {Firmware | null} firmware */
export const running = (firmware) => (firmware ? `${firmware.version} on ${firmware.board}` : "");

/** @param {Firmware | null} firmware */
export function resetCause(firmware) {
  const cause = firmware?.reset_cause ?? "";
  return RESET_CAUSES.get(cause) ?? cause;
}

/** @param {NodeUpdate} part */
export const hasFailed = (part) => ["refused", "reverted", "silent"].includes(part.state);

/** @param {NodeUpdate} part */
export const isUnderWay = (part) => ["waiting", "fetching", "installing", "on trial"].includes(part.state);

/** @param {Progress} progress */
export function fetched({bytes_done, bytes_total, seconds_left}) {
  const share = `${Math.floor((100 * bytes_done) / Math.max(1, bytes_total))}%`;
  return seconds_left === null ? share : `${share}, about ${duration(Math.max(1, seconds_left))} left`;
}

/** @param {NodeUpdate} part */
export function standing(part) {
  if (part.state === "fetching") return `fetching, ${fetched(part)}`;
  return hasFailed(part) ? `${part.state} (${part.code})` : part.state;
}

/**
 * One that is under way, or that failed and has not been made up for with a cable.
 * @param {NodeStatus} node
 */
export function updateToMention({firmware, update}) {
  if (!update || isUnderWay(update)) return update;
  const runsIt = firmware && firmware.version.localeCompare(update.version, "en", {numeric: true}) >= 0;
  // A silent node's last report may have come from the image on trial.
  const isMended = runsIt && update.state !== "silent";
  return hasFailed(update) && !isMended ? update : null;
}
