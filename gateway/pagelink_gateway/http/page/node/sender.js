// Sends one control's commands, each at most once, and says what became of the latest, whoever sent it.
/** @import {Content, FullCommand} from "./types.js" */
import {change, get, nodePath} from "../api.js";
import {announce, button, element, setText} from "../elements.js";
import {explained, Problem} from "../problem.js";
import {isWaiting, spelledValues, toneOfCommand} from "./commands.js";

/**
 * @typedef {object} Attempt
 * @property {Content} content
 * @property {number} lifetime_s
 * @property {string} token Every try has the same one, so the gateway queues the command once.
 * @property {number} made
 * @property {boolean} [isInDoubt] A try got no answer, and the store has not been seen to hold the command.
 * @property {string} [refusal]
 * @property {FullCommand} [command]
 */

const POST_LIMIT_MS = 8_000, RETRY_MS = 1_500, DOUBLE_PRESS_MS = 600;
// Nobody expects a command to start long after the click, so later tries are the user's to make.
const RETRY_FOR_MS = 60_000;

/** Outlives a view, so that a doubt is still shown on coming back to the node. @type {Map<string, Attempt>} */
const doubts = new Map();

// A page that is served over plain HTTP has no crypto.randomUUID.
const freshToken = () => `page-${[...crypto.getRandomValues(new Uint32Array(4))].map((word) => word.toString(36)).join("-")}`;

/** @param {Content} content */
const spelledContent = (content) => spelledValues("raw" in content ? content : content.values);

/** @param {Attempt} attempt @param {boolean} isTrying @returns {[text: string, tone: string]} */
function outcomeOf({content, command, refusal, isInDoubt}, isTrying) {
  const asked = spelledContent(content);
  if (command) {
    if (isWaiting(command)) return [`${asked}: waiting for the node`, "waiting"];
    const state = command.state === "unknown" ? "may or may not have run" : command.state;
    return [`${asked}: ${state}${command.detail && ` (${command.detail})`}`, toneOfCommand(command)];
  }
  if (isInDoubt) {
    const next = refusal ?? (isTrying ? "Trying again; it will not run twice." : "If you try again, it will not run twice.");
    return [`${asked}: no answer came, so it is not known whether the gateway has this command. ${next}`, "warn"];
  }
  return refusal ? [`Not sent. ${refusal}`, "bad"] : [`${asked}: sending`, "waiting"];
}

export class Sender {
  #output = element("output");
  #again = button("Try again", () => this.#deliver(), "small");
  #doubtActions = element("div", {className: "actions", hidden: true}, this.#again, button("Dismiss", () => this.#forget(), "small"));
  root = element("div", "outcome", this.#output, this.#doubtActions);
  /** Called whenever the outcome may have changed. */
  onChange = () => {};
  /** @type {Attempt | undefined} */
  #attempt;
  /** @type {AbortController | undefined} */
  #trying;
  /** The newest command in the store that waits to set the channel. @type {FullCommand | undefined} */
  #queued;
  #isClosed = false;
  #channel;
  #place;
  #target;

  /**
   * @param {{nodeId: string, lifetime: () => number, refresh: () => void}} target
   * @param {string} key Names the control. @param {string} [channel] The name of the one that it sets.
   */
  constructor(target, key, channel) {
    this.#channel = channel;
    this.#target = target;
    this.#place = JSON.stringify([target.nodeId, key]);
    this.#attempt = doubts.get(this.#place);
    doubts.delete(this.#place);
    this.#show();
  }

  /** While it is, nothing else is sent: a retry must not undo a later command. */
  get isBusy() {
    return Boolean(this.#attempt && !this.#attempt.command && (this.#attempt.isInDoubt || !this.#attempt.refusal));
  }

  get isWaiting() {
    return Boolean(this.#attempt?.command && isWaiting(this.#attempt.command));
  }

  /** What a waiting command is to set the channel to. */
  get awaited() {
    return this.isWaiting ? this.#attempt?.command?.values[this.#channel ?? ""] : undefined;
  }

  get isDone() {
    return this.#attempt?.command?.state === "done";
  }

  /** @param {Content} content */
  send(content) {
    const last = this.#attempt, made = performance.now();
    const isSame = last?.command && spelledContent(last.content) === spelledContent(content);
    if (this.isBusy || (isSame && (this.isWaiting || made - last.made < DOUBLE_PRESS_MS))) return;
    this.#attempt = {content, lifetime_s: this.#target.lifetime(), token: freshToken(), made};
    this.#deliver();
  }

  /** For what the page cannot make a command of. @param {string} refusal */
  refuse(refusal) {
    if (this.isBusy) return;
    this.#attempt = {content: {values: {}}, lifetime_s: 0, token: "", made: 0, refusal};
    this.#show();
  }

  /** An outcome must not seem to belong to a value that was typed after it. */
  clearEnded() {
    if (!this.isBusy && !this.isWaiting) this.#forget();
  }

  /** @param {FullCommand[]} commands The store's list. */
  see(commands) {
    const channel = this.#channel;
    this.#queued = commands.find((command) => channel !== undefined && isWaiting(command) && Object.hasOwn(command.values, channel));
    this.#adoptQueued();
    const attempt = this.#attempt, known = attempt?.command;
    if (!attempt) return;
    // Another sender's command may have no token, and a restore gives ids out again.
    const isIt = (/** @type {FullCommand} */ {id, token}) => known ? id === known.id && token === known.token : token === attempt.token;
    const stored = commands.find(isIt);
    if (stored) this.#learn(attempt, stored);
    else if (known && this.isWaiting) {
      // More have ended since than the list holds. After a failure, the next list leads here again.
      get(`commands/${known.id}`).then((command) => isIt(command) && this.#learn(attempt, command), () => {});
    }
  }

  /** Takes up a command from before a reload, or from someone else, unless this control has later news. */
  #adoptQueued() {
    const command = this.#queued, channel = this.#channel ?? "";
    if (!command || (this.#attempt && (this.#attempt.command?.id ?? Infinity) >= command.id)) return;
    this.#attempt = {content: {values: {[channel]: command.values[channel]}}, lifetime_s: 0, token: "", made: -Infinity, command};
  }

  /** A request that is under way goes on, but no further try is made. */
  close() {
    this.#isClosed = true;
    if (this.#attempt && this.isBusy) doubts.set(this.#place, Object.assign(this.#attempt, {isInDoubt: true}));
    this.#trying?.abort();
  }

  /** @param {Attempt} attempt @param {FullCommand} command */
  #learn(attempt, command) {
    if (attempt !== this.#attempt) return;
    // A reply that was long under way must not take an ended command back to waiting.
    if (!attempt.command || isWaiting(attempt.command)) attempt.command = command;
    this.#show();
  }

  #forget() {
    this.#trying?.abort();
    this.#attempt = undefined;
    this.#adoptQueued();
    this.#show();
  }

  async #deliver() {
    const attempt = this.#attempt, trying = new AbortController(), deadline = performance.now() + RETRY_FOR_MS;
    if (!attempt) return;
    this.#trying = trying;
    attempt.refusal = undefined;
    this.#show();
    while (!attempt.command && !attempt.refusal && !trying.signal.aborted && performance.now() < deadline) {
      await this.#post(attempt);
      this.#show();
      if (!attempt.command && !attempt.refusal) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    if (this.#trying === trying) this.#trying = undefined;
    this.#show();
    this.#target.refresh();
    if (this.#isClosed && attempt === this.#attempt && !attempt.command) announce(this.#output.value);
  }

  /** @param {Attempt} attempt */
  async #post(attempt) {
    const {content, lifetime_s, token} = attempt, path = `${nodePath(this.#target.nodeId)}/commands`;
    try {
      this.#learn(attempt, await change("POST", path, {...content, lifetime_s, token}, {limitMs: POST_LIMIT_MS}));
    } catch (error) {
      const status = error instanceof Problem ? error.status : 400;
      if (status < 400 || status >= 500) attempt.isInDoubt = true;
      else attempt.refusal = explained(error);
      // The gateway looks for the token before it judges the values, so no earlier try was stored either.
      if (status === 400) attempt.isInDoubt = false;
    }
  }

  #show() {
    const isTrying = Boolean(this.#trying), [text, tone] = this.#attempt ? outcomeOf(this.#attempt, isTrying) : ["", ""];
    setText(this.#output, text);
    this.#output.className = tone;
    this.#doubtActions.hidden = !(this.isBusy && this.#attempt?.isInDoubt);
    this.#again.hidden = isTrying;
    this.onChange();
  }
}
