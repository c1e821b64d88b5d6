// Asking for a part of the fleet.
/** @import {Fleet, Push} from "../types.js" */
import {get} from "../api.js";
import {element} from "../elements.js";
import {lastPage} from "../pager.js";

/** @typedef {{search: string, sort: string, descending: boolean, page: number}} Query */

const TYPING_PAUSE_MS = 200,
  LONGEST_SEARCH = 200;

/** Links, drops and the store's size change without a push. */
export const FLEET_MAX_AGE_MS = 4_000;

/** @param {Push} push */
export const changesNodes = (push) => push.nodes?.length !== 0 || push.updates;

/**
 * Gives the last page in place of one that lies beyond it.
 * @param {Query} query @param {number} size @param {AbortSignal} [signal]
 * @returns {Promise<Fleet & {page: number}>}
 */
export async function loadPage({page, ...query}, size, signal) {
  /** @type {Fleet} */
  const fleet = await get("fleet", {query: {...query, offset: (page - 1) * size, limit: size}, signal});
  const last = lastPage(fleet.matching, size);
  return page > last ? loadPage({...query, page: last}, size, signal) : {...fleet, page};
}

/** @param {HTMLInputElement} box @param {(typed: string) => void} act */
export function onTypingPause(box, act) {
  let pause = 0;
  box.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => box.isConnected && act(box.value), TYPING_PAUSE_MS);
  });
}

/** @param {string} first @param {(search: string) => void} search Called once the typing pauses. */
export function searchBox(first, search) {
  const label = "Search names, ids and notes";
  const box = element("input", {
    type: "search",
    value: first,
    placeholder: label,
    ariaLabel: label,
    maxLength: LONGEST_SEARCH,
  });
  onTypingPause(box, search);
  return box;
}
