// One node. A name in the URL is looked up once; from then on everything goes by the node's id.
/** @import {Fleet, NodeStatus, View} from "../types.js" */
/** @import {FullCommand, FullNode} from "./types.js" */
import {get, nodePath} from "../api.js";
import {element, setText} from "../elements.js";
import {makeHistory} from "../history/section.js";
import {Problem, Unanswered} from "../problem.js";
import {lastList, linkTo, place, setTitle} from "../router.js";
import {follow, mentions} from "../state/follow.js";
import {makeCommandList} from "./commands.js";
import {makeControls} from "./controls.js";
import {makeDetails} from "./details.js";
import {makeHeading} from "./heading.js";
import {LastValues} from "./last-values.js";
import {makeTiles} from "./tiles.js";

// A node goes offline, and a warning lapses, without a push.
const MAX_AGE_MS = 5_000;

/** @param {FullNode} first @param {NodeStatus} firstStatus @param {() => void} refresh */
function makeParts(first, firstStatus, refresh) {
  const id = first.node_id, last = new LastValues(id);
  const heading = makeHeading(first, refresh), tiles = makeTiles(), controls = makeControls(id, refresh);
  const commands = makeCommandList(id, refresh), details = makeDetails();
  const past = makeHistory(first, firstStatus.last_reading?.time);
  const operating = element("div", "node-operating", controls.root, commands.root);
  return {
    id,
    root: element("div", "view", heading.root, tiles.root, element("div", "node-body", operating, past.root, details.root)),

    /** @param {FullNode} node @param {NodeStatus} status @param {AbortSignal} signal */
    async load(node, status, signal) {
      await last.catchUp(status.last_reading, signal);
      return {node, status, listed: await commands.load(signal)};
    },

    /** @param {{node: FullNode, status: NodeStatus, listed: FullCommand[]}} loaded */
    show({node, status, listed}) {
      last.takeCommands(listed);
      heading.show(node, status);
      tiles.show(node, status, last);
      controls.show(node, status, last, listed);
      commands.show(listed);
      operating.hidden = status.one_way && !listed.length;
      past.show(node);
      details.show(node, status);
    },

    close() {
      controls.close();
      past.close();
    },
  };
}

/**
 * The id that a URL means. A URL that holds one node's id means that node, though another has it as its name.
 * @param {string} nameOrId @param {FullNode} found What the gateway makes of it. @param {AbortSignal} signal
 */
async function idMeant(nameOrId, found, signal) {
  if (nameOrId === found.node_id || !/^[0-9a-f]{8}$/.test(nameOrId)) return found.node_id;
  /** @type {Fleet} */
  const {nodes} = await get("fleet", {query: {search: nameOrId}, signal});
  return nodes.some(({node_id}) => node_id === nameOrId) ? nameOrId : found.node_id;
}

/** @type {View} */
export function showNode(container, nameOrId) {
  const problem = element("p", {className: "notice bad", role: "alert"}), loading = element("p", "empty", "Loading…");
  const absence = element("h1"), absent = element("div", {className: "card empty", hidden: true}, absence,
    element("p", "", "It may have been renamed or removed. The list has every node."));
  container.append(element("a", {href: lastList.link, className: "node-back"}, "All nodes"), problem, loading, absent);
  /** @type {ReturnType<typeof makeParts> | undefined} */
  let parts;
  let lastName = "";

  /** @param {AbortSignal} signal */
  async function load(signal) {
    /** @type {FullNode} */
    const node = await get(nodePath(parts?.id ?? nameOrId), {signal});
    const id = parts?.id ?? await idMeant(nameOrId, node, signal);
    // The gateway takes a name before an id, so such a name would draw this node's commands to itself.
    /** @type {FullNode} */
    const byId = parts || nameOrId === id ? node : await get(nodePath(id), {signal});
    if (byId.node_id !== id) {
      if (parts) parts.root.hidden = true;
      throw new Problem(`Another node has this node's id, ${byId.name}, as its name. Rename that node.`);
    }
    /** @type {NodeStatus} */
    const status = (await get("status", {query: {node: node.node_id}, signal})).nodes[0];
    signal.throwIfAborted();
    if (!parts) {
      history.replaceState(null, "", linkTo(nodePath(node.node_id), Object.fromEntries(place().parameters)));
      parts = makeParts(node, status, () => following.refresh());
      parts.root.hidden = true;
      container.append(parts.root);
    }
    return parts.load(node, status, signal);
  }

  const following = follow({
    load,
    maxAgeMs: MAX_AGE_MS,
    concerns: (push) => parts ? mentions(push, parts.id) : false,
    show(loaded) {
      if (!parts) return;
      parts.root.hidden = false;
      loading.hidden = absent.hidden = true;
      lastName = loaded.node.name;
      setText(problem, "");
      setTitle(lastName);
      parts.show(loaded);
    },
    fail(sentence, error) {
      const isAbsent = error instanceof Problem && error.status === 404;
      loading.hidden ||= !(error instanceof Unanswered);
      // The frame tells of a gateway that does not answer, and what is on show stays.
      setText(problem, isAbsent || error instanceof Unanswered ? "" : sentence);
      if (!isAbsent) return;
      setText(absence, lastName ? `The node “${lastName}” has been removed` : `There is no node “${nameOrId}”`);
      absent.children[1].toggleAttribute("hidden", Boolean(lastName));
      absent.hidden = false;
      if (parts) parts.root.hidden = true;
    },
  });

  return () => {
    following.stop();
    parts?.close();
  };
}
