// Keeping a view's data fresh: one request at a time, and no more often than the gateway can bear.
/** @import {Push} from "../types.js" */
import {explained} from "../problem.js";
import {pushes} from "./pushes.js";

// After a request, wait this many times as long as it took.
const REST_FACTOR = 4,
  LONGEST_REST_MS = 5_000;

/**
 * Loads at once, and again after each push that `concerns` the view. A failed load is tried again at the next push.
 * `refresh` is for when the user asks for something else: it drops the reply under way, and loads at once.
 * @template Data
 * @param {object} view
 * @param {(signal: AbortSignal) => Promise<Data>} view.load
 * @param {(data: Data) => void} view.show
 * @param {(sentence: string, error: unknown) => void} view.fail
 * @param {(push: Push) => boolean} view.concerns
 * @param {number} [view.restMs] The least time between one load and the next.
 * @param {number} [view.maxAgeMs] For what changes without a push.
 */
export function follow({load, show, fail, concerns, restMs = 500, maxAgeMs = Infinity}) {
  /** @type {AbortController | undefined} */
  let current;
  let isBusy = false,
    isWanted = false,
    hasFailed = false,
    isStopped = false,
    loadedAt = 0;

  async function refresh() {
    if (isStopped) return;
    current?.abort();
    current = new AbortController();
    const {signal} = current,
      started = performance.now();
    isBusy = true;
    isWanted = hasFailed = false;
    try {
      const data = await load(signal);
      if (!signal.aborted) show(data);
    } catch (error) {
      if (signal.aborted) return;
      hasFailed = true;
      fail(explained(error), error);
    }
    loadedAt = performance.now();
    setTimeout(
      () => {
        if (signal.aborted) return;
        isBusy = false;
        if (isWanted) refresh();
      },
      Math.max(restMs, Math.min(LONGEST_REST_MS, REST_FACTOR * (loadedAt - started))),
    );
  }

  const unsubscribe = pushes.subscribe((push) => {
    isWanted ||= hasFailed || concerns(push) || (!isBusy && performance.now() - loadedAt > maxAgeMs);
    if (isWanted && !isBusy) refresh();
  });
  refresh();
  return {
    refresh,
    stop() {
      isStopped = true;
      unsubscribe();
      current?.abort();
    },
  };
}

/** @param {Push} push @param {string} nodeId */
export const mentions = (push, nodeId) => push.nodes === null || push.nodes.includes(nodeId);
