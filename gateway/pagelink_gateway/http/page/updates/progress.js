// One update and its nodes, as they get on.
/** @import {NodeStatus, NodeUpdate, Progress, Update} from "../types.js" */
import {change} from "../api.js";
import {ask} from "../dialog.js";
import {announce, button, element, keptList, phraseList, setAge, setText} from "../elements.js";
import {nodeLink} from "../router.js";
import {may} from "../state/session.js";
import {ago, fetched, grouped, hasFailed, isUnderWay, standing} from "../words.js";
import {adviceOn} from "./advice.js";

const TONES = new Map([
  ["done", "good"],
  ["failed", "bad"],
  ["halted", "bad"],
]);

/** @param {HTMLProgressElement} bar @param {Progress} progress */
const fill = (bar, progress) => Object.assign(bar, {max: progress.bytes_total || 1, value: progress.bytes_done});

/** @typedef {Map<string, NodeStatus>} Absent The nodes that are not online, by id. */

/** @param {NodeUpdate} part @param {Absent} absent */
function whyStill(part, absent) {
  const node = absent.get(part.node_id);
  if (!node || !isUnderWay(part)) return "";
  return `It ${node.last_heard ? `was last heard ${ago(node.last_heard)}` : "has never been heard"}.`;
}

/** @param {NodeUpdate} first @param {Absent} absent */
function partView(first, absent) {
  const name = element("a", {href: nodeLink(first.node_id)}),
    bar = element("progress");
  const state = element("span"),
    reason = element("span", "reason");
  return {
    root: element("li", "", name, bar, state, reason),
    show(/** @type {NodeUpdate} */ part) {
      setText(name, part.node);
      Object.assign(fill(bar, part), {hidden: !isUnderWay(part), ariaLabel: part.node});
      state.className = hasFailed(part) ? "bad" : part.state === "done" ? "good" : "";
      setText(state, standing(part));
      setText(reason, part.reason || whyStill(part, absent));
    },
  };
}

/** @param {Update} update @param {string} title @param {HTMLElement} heading */
function askToCancel(update, title, heading) {
  ask({
    title: `Stop the update to ${title}?`,
    content: [
      element("p", "", "A node that is installing or on trial goes on to its outcome. The others keep what they run."),
    ],
    verb: "Stop it",
    isDangerous: true,
    act: () => change("POST", `updates/${update.id}/cancel`, {}),
    done() {
      heading.focus(); // the button is about to go
      announce(`Cancelled the update to ${title}.`);
    },
  });
}

/** @param {Update} first @param {Absent} absent */
export function updateView(first, absent) {
  const title = `${first.version} for ${first.board}`;
  const state = element("span"),
    heading = element("h2", {tabIndex: -1, ariaLive: "polite"}, `${title} `, state);
  const cancel = Object.assign(
    button("Stop", () => askToCancel(first, title, heading), "small"),
    {ariaLabel: `Stop the update to ${title}`},
  );
  const bar = element("progress", {ariaLabel: "All nodes"}),
    counts = element("span"),
    ended = element("time");
  const ending = element("span", "", " · ended ", ended),
    reason = element("p", "notice bad");
  const advice = element("ul", "plain stack advice"),
    parts = element("ul", "plain parts");
  const showAdvice = phraseList(advice, "notice");
  const showParts = keptList(
    parts,
    (/** @type {NodeUpdate} */ part) => part.node_id,
    (part) => partView(part, absent),
  );
  return {
    root: element(
      "article",
      "card",
      element("div", "title", heading, cancel),
      bar,
      element("p", "quiet", counts, ending),
      reason,
      advice,
      parts,
    ),
    show(/** @type {Update} */ update) {
      const states = Object.entries(update.states).filter(([, count]) => count);
      const size = states.reduce((sum, [, count]) => sum + count, 0);
      state.className = `badge ${TONES.get(update.state) ?? ""}`;
      setText(state, update.state);
      setText(
        counts,
        [
          ...(update.ended ? [] : [fetched(update)]),
          ...states.map(([name, count]) => `${grouped(count)} ${name}`),
          ...(size > update.nodes.length ? [`${update.nodes.length} of ${grouped(size)} shown`] : []),
        ].join(" · "),
      );
      setAge(ended, update.ended);
      ending.hidden = !update.ended;
      setText(reason, update.reason);
      showAdvice(adviceOn([update, ...update.nodes].map(({code}) => code)));
      fill(bar, update).hidden = size === 1 || Boolean(update.ended);
      cancel.hidden = update.state !== "running" || !may("admin");
      showParts(update.nodes);
    },
  };
}
