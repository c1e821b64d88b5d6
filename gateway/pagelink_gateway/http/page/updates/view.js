// Firmware updates. The gateway holds their state, so a reload loses none.
/** @import {Fleet, Update, View} from "../types.js" */
/** @import {Absent} from "./progress.js" */
import {get} from "../api.js";
import {element, keptList} from "../elements.js";
import {problemLine} from "../problem-line.js";
import {setTitle} from "../router.js";
import {follow} from "../state/follow.js";
import {may} from "../state/session.js";
import {updateView} from "./progress.js";
import {startForm} from "./start.js";

const SHOWN_NODES = 200,
  SHOWN_ENDED = 3;

/** Those under way, and the last that ended. @param {Update[]} known @param {AbortSignal} signal */
async function loadUpdates(known, signal) {
  /** @type {Update[]} */
  const all = await get("updates", {signal});
  const wanted = [...all.filter((each) => !each.ended), ...all.filter((each) => each.ended).slice(0, SHOWN_ENDED)];
  return Promise.all(
    wanted.map(
      ({id, ended}) =>
        known.find((each) => ended && each.id === id && each.ended === ended) ??
        get(`updates/${id}`, {query: {limit: SHOWN_NODES}, signal}),
    ),
  );
}

/** @type {View} */
export function showUpdates(container) {
  /** @type {Update[]} */
  let shown = [];
  /** @type {Absent} */
  const absent = new Map();
  const isAnyUnderWay = () => shown.some((update) => !update.ended);
  const list = element("div", {id: "updates", className: "view"}),
    problem = problemLine();
  const none = element("p", {className: "card empty", hidden: true}, "There has been no update yet.");
  const showList = keptList(
    list,
    (/** @type {Update} */ update) => update.id,
    (update) => updateView(update, absent),
  );
  const form = may("admin") ? startForm() : null;
  setTitle("Firmware updates");
  container.append(element("h1", "", "Firmware updates"), problem.root, ...(form ? [form.root] : []), none, list);
  const following = follow({
    load: (signal) => loadUpdates(shown, signal),
    // The time left changes even while no byte does.
    concerns: (push) => push.updates || isAnyUnderWay(),
    fail: problem.show,
    show(updates) {
      problem.show("");
      shown = updates;
      none.hidden = updates.length > 0;
      showList(updates);
    },
  });
  const followingAbsent = follow({
    // Sorting by state puts the absent nodes first.
    load: (signal) => get("fleet", {query: {sort: "state", limit: isAnyUnderWay() ? SHOWN_NODES : 0}, signal}),
    concerns: isAnyUnderWay,
    restMs: 3_000,
    fail: () => absent.clear(),
    show(/** @type {Fleet} */ {nodes}) {
      absent.clear();
      for (const node of nodes) if (node.state !== "online") absent.set(node.node_id, node);
      showList(shown);
    },
  });
  return () => {
    following.stop();
    followingAbsent.stop();
    form?.close();
  };
}
