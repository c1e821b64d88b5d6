// Saving the range that is shown as CSV.
/** @import {Span} from "./types.js" */
import {download, nodePath} from "../api.js";
import {button, element, setText} from "../elements.js";
import {explained} from "../problem.js";
import {isoTime} from "./range.js";
import {fieldValue} from "./times.js";

/** @param {string} nodeId @param {() => {name: string, span: Span, isLive: boolean, points: number}} shown */
export function makeExports(nodeId, shown) {
  const progress = element("output");
  /** @type {AbortController | undefined} */
  let saving;

  /** @param {string} what @param {string} path @param {Record<string, string | number>} query */
  async function save(what, path, query) {
    if (saving) return;
    saving = new AbortController();
    const {name, span, isLive} = shown(), {signal} = saving;
    const fileName = `${name}-${what}-${fieldValue(span.since).slice(0, "2026-03-01".length)}.csv`;
    progress.className = "quiet";
    setText(progress, `Fetching ${fileName}…`);
    cancel.hidden = false;
    try {
      await download(path, fileName, {query: {since: isoTime(span.since), until: isLive ? null : isoTime(span.until), ...query}, signal});
      setText(progress, "");
    } catch (error) {
      progress.className = "bad";
      setText(progress, signal.aborted ? "" : `Nothing was saved. ${explained(error)}`);
    }
    saving = undefined;
    cancel.hidden = true;
  }

  const cancel = Object.assign(button("Cancel", () => saving?.abort(), "small"), {hidden: true});
  return element("div", "actions",
    button("Summaries as CSV", () => save("summaries", `${nodePath(nodeId)}/history.csv`, {points: shown().points}), "small"),
    button("Readings as CSV", () => save("readings", "readings.csv", {node: nodeId}), "small"), progress, cancel);
}
