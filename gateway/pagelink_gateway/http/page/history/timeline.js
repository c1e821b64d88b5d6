// The range of a node's history that is shown, the way back to earlier ones, and the data for it.
/** @import {History, Range, Span} from "./types.js" */
import {get, nodePath} from "../api.js";
import {follow, mentions} from "../state/follow.js";
import {bounded, fittingRange, followingIfPresent, isoTime, nowS, scaled, spanOf} from "./range.js";

export const POINTS = 500;
// A long range, or one that has passed, gains little from one more reading. A backlog can still fill it.
const LEAST_REST_S = 1, MOST_REST_S = 15, SLIDE_EVERY_S = 4;

export class Timeline {
  /** Null until the node's age has chosen one. @type {Range | null} */
  range;
  /** @type {Span} */
  span = spanOf({last: 3600}, null);
  /** It is of an earlier range while `isLoading`. @type {History | undefined} */
  data;
  isLoading = true;
  problem = "";
  /** @type {Range[]} */
  wayBack = [];
  #isHeld = false;
  #hasNews = false;
  #loadedAt = 0;
  /** @type {number | null | undefined} */
  #first;
  #path;
  #changed;
  #following;

  /** @param {string} nodeId @param {Range | null} range @param {number | null} latest The time of the last reading.
   * @param {() => void} changed */
  constructor(nodeId, range, latest, changed) {
    this.range = range;
    this.#path = `${nodePath(nodeId)}/history`;
    this.#changed = changed;
    this.#following = follow({
      restMs: 1000 * LEAST_REST_S,
      load: (signal) => this.#load(latest, signal),
      concerns: (push) => this.#isDue(mentions(push, nodeId)),
      show: ({data, span}) => {
        this.#hasNews ||= this.#isHeld || data.partial;
        if (this.#isHeld) return;
        Object.assign(this, {data, span, isLoading: false, problem: ""});
        changed();
      },
      fail: (sentence) => {
        this.problem = sentence;
        changed();
      },
    });
  }

  get isLive() {
    return !this.range || "last" in this.range;
  }

  /** @param {boolean} isMentioned */
  #isDue(isMentioned) {
    const rested = (performance.now() - this.#loadedAt) / 1000, step = (this.span.until - this.span.since) / POINTS;
    this.#hasNews ||= isMentioned;
    if (this.#isHeld) return false;
    if (this.isLoading || this.data?.partial) return this.#hasNews;
    if (this.span.until < nowS() && !this.isLive) return this.#hasNews && rested >= MOST_REST_S;
    // A range of up to a few hours is watched for each reading.
    if (this.#hasNews) return step < 60 || rested >= MOST_REST_S || !this.data?.series.length;
    return this.isLive && rested >= Math.max(SLIDE_EVERY_S, step);
  }

  /** @param {number | null} latest @param {AbortSignal} signal */
  async #load(latest, signal) {
    /** @param {Record<string, string | number | null>} query @returns {Promise<History>} */
    const ask = async (query) => {
      const data = await get(this.#path, {query, signal});
      this.#first = data.first === null ? null : Date.parse(data.first) / 1000;
      return data;
    };
    this.#hasNews = false;
    this.#loadedAt = performance.now();
    const needsFirst = !this.range || ("last" in this.range && this.range.last === Infinity);
    if (needsFirst && this.#first === undefined) await ask({since: "1s"});
    signal.throwIfAborted();
    this.range ??= fittingRange(this.#first ?? null, latest);
    const {since, until} = spanOf(this.range, this.#first ?? null), isLive = this.isLive;
    const data = await ask({since: isoTime(since), until: isLive ? null : isoTime(until), points: POINTS});
    // The page's idea of now lags by the time that a push takes, and the newest reading must not fall off the edge.
    const newest = Math.max(...data.series.map(({time}) => time.at(-1) ?? 0));
    return {data, span: {since, until: isLive ? Math.max(nowS(), newest) : until}};
  }

  /** What is there is shown at once, stretched, until the finer data comes. @param {Range} range */
  #set(range) {
    Object.assign(this, {range, span: spanOf(range, this.#first ?? null), isLoading: true, problem: ""});
    this.#following.refresh();
    this.#changed();
  }

  /** A fresh start, with no way back. @param {Range} range */
  choose(range) {
    this.wayBack = [];
    this.#set(range);
  }

  /** @param {Range} range */
  #step(range) {
    if (this.range && JSON.stringify(range) !== JSON.stringify(this.range)) this.wayBack.push(this.range);
    this.#set(range);
  }

  /** @param {Span} span */
  go(span) {
    this.#step(span.until > Math.max(nowS(), this.span.until) ? followingIfPresent(span) : bounded(span));
  }

  /** @param {Span} span */
  preview(span) {
    this.span = bounded(span);
    this.#changed();
  }

  /** @param {number} factor @param {number | null} around */
  zoom(factor, around) {
    const {since, until} = this.span;
    if (around === null && this.isLive) this.#step(followingIfPresent({since: nowS() - factor * (until - since), until: nowS() + 0.01}));
    else this.go(scaled(this.span, factor, around ?? (since + until) / 2));
  }

  /** @param {number} share Of the span. */
  pan(share) {
    const {since, until} = this.span, by = Math.max(-since, share * (until - since));
    if (!(this.isLive && share > 0)) this.go({since: since + by, until: until + by});
  }

  back() {
    const range = this.wayBack.pop();
    if (range) this.#set(range);
  }

  /** @param {boolean} isHeld */
  hold(isHeld) {
    this.#isHeld = isHeld;
  }

  stop() {
    this.#following.stop();
  }
}
