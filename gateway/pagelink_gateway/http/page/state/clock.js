// The gateway's clock. The browser's may be far off, so it only measures the time since the last push.

/** @type {number | undefined} */
let aheadMs;

/** The gateway's time, in milliseconds since 1970. */
export const now = () => Date.now() + (aheadMs ?? 0);

/** @param {string} time */
export function setClock(time) {
  aheadMs = Date.parse(time) - Date.now();
}

/** Serves until the first push. @param {string | null} header A reply's Date, in whole seconds. */
export function guessClock(header) {
  if (aheadMs === undefined && header) setClock(header);
}
