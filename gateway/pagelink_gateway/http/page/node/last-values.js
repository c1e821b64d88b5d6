// The last value of each channel. A reading may leave channels out, so the last reading alone does not tell.
/** @import {Reading} from "../types.js" */
/** @import {FullCommand, FullReading} from "./types.js" */
import {get} from "../api.js";
import {isWaiting} from "./commands.js";

const LOOKED_BACK_ON = 200;

export class LastValues {
  /** For each channel, the newest reading that has it. @type {Map<string, Reading>} */
  readings = new Map();
  /** @type {Map<string, {value: unknown, time: number}>} */
  #obeyed = new Map();
  /** For a command that was seen waiting, the time of the newest reading then. @type {Map<number, number>} */
  #waitedUntil = new Map();
  #nodeId;
  #position = 0;

  /** @param {string} nodeId */
  constructor(nodeId) {
    this.#nodeId = nodeId;
  }

  /** @param {Reading | null} latest @param {AbortSignal} signal */
  async catchUp(latest, signal) {
    const position = /** @type {FullReading | null} */ (latest)?.position ?? 0;
    if (!latest || position === this.#position) return;
    // A restore takes the positions back.
    const after = position > this.#position ? this.#position : 0;
    /** @type {Reading[]} */
    const fresh = await get("readings", {query: {node: this.#nodeId, newest: true, limit: LOOKED_BACK_ON, after_position: after}, signal});
    if (!after) this.readings.clear();
    this.#position = position;
    for (const reading of fresh) this.#take(reading, false);
    this.#take(latest, true);
  }

  /** @param {Reading} reading @param {boolean} isLatest By the gateway's word, which a clock that was set back does not shake. */
  #take(reading, isLatest) {
    for (const name of Object.keys(reading.values)) {
      if (isLatest || reading.time >= (this.readings.get(name)?.time ?? "")) this.readings.set(name, reading);
    }
  }

  /** @param {FullCommand[]} commands */
  takeCommands(commands) {
    const newest = Math.max(0, ...[...this.readings.values()].map(({time}) => Date.parse(time)));
    for (const command of [...commands].sort((a, b) => a.id - b.id)) {
      if (isWaiting(command)) this.#waitedUntil.set(command.id, newest);
      if (command.state !== "done") continue;
      const time = Math.max(Date.parse(command.created), this.#waitedUntil.get(command.id) ?? 0);
      for (const [name, value] of Object.entries(command.values)) this.#obeyed.set(name, {value, time});
    }
  }

  /** What the node reported, or was set to since. Null if that is not known. @param {string} name */
  setting(name) {
    const reading = this.readings.get(name), obeyed = this.#obeyed.get(name);
    if (obeyed && !(reading && Date.parse(reading.time) > obeyed.time)) return obeyed.value;
    return reading ? reading.values[name] : null;
  }
}
