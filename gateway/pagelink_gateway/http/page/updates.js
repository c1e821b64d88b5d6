// Starting, following and cancelling firmware updates. The gateway holds their state, so a reload loses none.
/** @import {NodeStatus, NodeUpdate, Progress, Update} from "./types.js" */
import {api, explained} from "./api.js";
import {byId, element, keptList, setText} from "./elements.js";
import {readRelease} from "./release.js";
import {ago, fetched, hasFailed, isUnderWay, running, standing} from "./words.js";

const SHOWN_NODES = 200, SHOWN_ENDED = 3;
/** @type {Map<string, NodeStatus>} */
const ticked = new Map();
/** @type {NodeStatus[]} */
let listed = [];
/** @type {Update[]} */
let shown = [];
let starting = false;

/** @param {string} text @param {string} className */
const say = (text, className) => Object.assign(byId("update-result"), {value: text, className});

/** @param {string} label */
const bar = (label) => Object.assign(element("progress", ""), {ariaLabel: label});

/** @param {HTMLProgressElement} shownBar @param {Progress} progress */
const fill = (shownBar, progress) => Object.assign(shownBar, {max: progress.bytes_total || 1, value: progress.bytes_done});

/** @param {NodeUpdate} part */
function whyStill(part) {
  const node = listed.find((each) => each.node_id === part.node_id);
  if (!node || node.state === "online" || !isUnderWay(part)) return "";
  return `It ${node.last_heard ? `was last heard ${ago(node.last_heard)}` : "has never been heard"}.`;
}

/** @param {NodeUpdate} first */
function partView(first) {
  const progress = bar(first.node), state = element("span", ""), reason = element("span", "reason");
  return {
    root: element("li", "", element("span", "", first.node), progress, state, reason),
    show(/** @type {NodeUpdate} */ part) {
      fill(progress, part);
      progress.hidden = !isUnderWay(part);
      state.className = hasFailed(part) ? "bad" : part.state === "done" ? "good" : "";
      setText(state, standing(part));
      setText(reason, part.reason || whyStill(part));
    },
  };
}

/** @param {Update} first */
function updateView(first) {
  const title = `${first.version} for ${first.board}`;
  const state = element("span", ""), counts = element("p", "quiet"), reason = element("p", "bad");
  const heading = Object.assign(element("h3", "", `${title}: `, state), {tabIndex: -1, ariaLive: "polite"});
  const cancel = Object.assign(element("button", "", "Cancel"), {ariaLabel: `Cancel the update to ${title}`});
  const progress = bar("All nodes"), parts = element("ul", "parts");
  const showParts = keptList(parts, (/** @type {NodeUpdate} */ part) => part.node_id, partView);
  cancel.addEventListener("click", async () => {
    try {
      await api(`updates/${first.id}/cancel`, {});
      heading.focus(); // the button is about to go
      say("Cancelled. A node that is installing or on trial goes on to its outcome.", "");
    } catch (error) {
      say(explained(error), "bad");
    }
  });
  return {
    root: element("article", "", element("div", "title", heading, cancel), progress, counts, reason, parts),
    show(/** @type {Update} */ update) {
      const states = Object.entries(update.states).filter(([, count]) => count);
      const size = states.reduce((sum, [, count]) => sum + count, 0);
      setText(state, update.state);
      setText(counts, [
        update.ended ? `Ended ${ago(update.ended)}` : fetched(update),
        ...states.map(([name, count]) => `${count} ${name}`),
        ...(size > update.nodes.length ? [`${update.nodes.length} of ${size} shown`] : []),
      ].join(" · "));
      setText(reason, update.reason);
      fill(progress, update);
      progress.hidden = size === 1 || Boolean(update.ended);
      cancel.hidden = update.state !== "running";
      showParts(update.nodes);
    },
  };
}

/** @param {NodeStatus} first */
function choiceView(first) {
  const box = Object.assign(element("input", ""), {type: "checkbox"}), runs = element("span", "quiet");
  box.addEventListener("change", () => box.checked ? ticked.set(first.node_id, first) : ticked.delete(first.node_id));
  return {
    root: element("label", "", box, ` ${first.name} `, runs),
    show(/** @type {NodeStatus} */ node) {
      box.checked = ticked.has(node.node_id);
      setText(runs, running(node.firmware));
    },
  };
}

const showUpdateList = keptList(byId("update-list"), (/** @type {Update} */ update) => update.id, updateView);
const showChoiceList = keptList(byId("choices"), (/** @type {NodeStatus} */ node) => node.node_id, choiceView);
const updatable = () => listed.filter((node) => node.firmware?.updatable);

// A ticked node stays in sight when the filter leaves it out.
function showChoices() {
  const choices = new Map([...ticked, ...updatable().map((node) => /** @type {const} */ ([node.node_id, node]))]);
  showChoiceList([...choices.values()].sort((a, b) => a.name.localeCompare(b.name)));
  byId("update").hidden = !choices.size;
  byId("no-choices").hidden = choices.size > 0;
}

/** @param {NodeStatus[]} nodes Those that the page lists. */
export async function showUpdates(nodes) {
  listed = nodes;
  showChoices();
  /** @type {Update[]} */
  const all = await api("updates");
  const wanted = [...all.filter((each) => !each.ended), ...all.filter((each) => each.ended).slice(0, SHOWN_ENDED)];
  shown = await Promise.all(wanted.map(({id, ended}) =>
    shown.find((known) => ended && known.id === id && known.ended === ended) ?? api(`updates/${id}?limit=${SHOWN_NODES}`)));
  showUpdateList(shown);
}

/** @param {Event} event */
async function start(event) {
  event.preventDefault();
  if (starting) return;
  starting = true;
  try {
    const release = await readRelease([...byId("release").files ?? []]);
    if (!ticked.size) throw new Error("Tick the nodes to update.");
    say("Starting…", "");
    /** @type {Update} */
    const update = await api("updates", {nodes: [...ticked.values()].map((node) => node.name), ...release});
    say(`Started the update to ${update.version}. It goes on if you close this page.`, "");
    ticked.clear();
    showChoices();
  } catch (error) {
    say(explained(error), "bad");
  }
  starting = false;
}

byId("update").addEventListener("submit", start);
byId("tick-all").addEventListener("click", () => {
  for (const node of updatable()) ticked.set(node.node_id, node);
  showChoices();
});
byId("tick-none").addEventListener("click", () => {
  ticked.clear();
  showChoices();
});
