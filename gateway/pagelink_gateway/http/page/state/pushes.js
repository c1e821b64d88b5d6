// The gateway's stream of changes, which also tells whether the gateway is alive.
/** @import {Push} from "../types.js" */
import {exchange, NOT_THE_GATEWAY} from "../api.js";
import {explained, Problem} from "../problem.js";
import {now, setClock} from "./clock.js";
import {session, sessionChanges} from "./session.js";
import {Topic} from "./topic.js";

/** @typedef {"connecting" | "live" | "lost" | "store failing"} State */

// The gateway pushes at least every 2 s.
const SILENCE_MS = 6_000,
  RETRY_MS = 1_000;

/** The first push of each stream says that everything may have changed. @type {Topic<Push>} */
export const pushes = new Topic();

/** `problem` is a sentence while what is shown may be stale. `lastGood` is when it was last known not to be.
 * `cause` is the store's own error, which may change with every push.
 * @type {{state: State, problem: string, cause: string, lastGood: number | null}} */
export const connection = {state: "connecting", problem: "", cause: "", lastGood: null};

/** @type {Topic<typeof connection>} */
export const connectionChanges = new Topic();

/** @type {AbortController | undefined} */
let listening;

/** @param {State} state */
function report(state, problem = "", cause = "") {
  if (state === "live") connection.lastGood = now();
  if (state === connection.state && problem === connection.problem && cause === connection.cause) return;
  connectionChanges.publish(Object.assign(connection, {state, problem, cause}));
}

/** @param {Push} push @param {boolean} isFirst */
function receive(push, isFirst) {
  const missedSome = isFirst || (connection.state !== "live" && !push.store_error);
  setClock(push.now);
  if (push.store_error) report("store failing", "The gateway cannot use its store.", push.store_error);
  else report("live");
  pushes.publish(missedSome ? {...push, nodes: null, updates: true} : push);
}

/** Returns when the gateway ends the stream. @param {AbortSignal} unwanted */
async function readStream(unwanted) {
  const silence = new AbortController();
  let watchdog = setTimeout(() => silence.abort(), SILENCE_MS),
    count = 0;
  try {
    await exchange("GET", "events", {signal: AbortSignal.any([unwanted, silence.signal])}, async ({body}) => {
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let unfinished = "";
      for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
        const lines = (unfinished + part.value).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines.filter((each) => each.startsWith("data:"))) {
          unwanted.throwIfAborted();
          clearTimeout(watchdog);
          watchdog = setTimeout(() => silence.abort(), SILENCE_MS);
          receive(JSON.parse(line.slice("data:".length)), count++ === 0);
        }
      }
    });
  } finally {
    clearTimeout(watchdog);
  }
  if (!count) throw new Problem(NOT_THE_GATEWAY);
}

/** @param {AbortSignal} unwanted */
async function listen(unwanted) {
  while (!unwanted.aborted) {
    try {
      await readStream(unwanted);
    } catch (error) {
      if (!unwanted.aborted) report("lost", explained(error));
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

// A browser opens only six connections to a host, so a tab that nobody sees gives up its stream.
function listenIfWatched() {
  listening?.abort();
  if (!session.who) connection.lastGood = null;
  report("connecting");
  if (!session.who || document.hidden) return;
  listening = new AbortController();
  listen(listening.signal);
}

sessionChanges.subscribe(listenIfWatched);
document.addEventListener("visibilitychange", listenIfWatched);
