// Choosing the nodes of an update. A node stays ticked when a search or another page leaves it out.
/** @import {NodeStatus} from "../types.js" */
import {button, element, keptList, setText} from "../elements.js";
import {changesNodes, loadPage, searchBox} from "../fleet/query.js";
import {lastPage, pager} from "../pager.js";
import {explained} from "../problem.js";
import {problemLine} from "../problem-line.js";
import {place} from "../router.js";
import {follow} from "../state/follow.js";
import {counted, grouped, running} from "../words.js";

const PAGE_SIZE = 24,
  LARGEST_PAGE = 500,
  NAMED = 5;

/** @param {NodeStatus} node */
const isUpdatable = (node) => node.firmware?.updatable ?? false;

/** @param {NodeStatus} node */
function about(node) {
  if (!node.firmware) return "has reported no firmware";
  return running(node.firmware) + (isUpdatable(node) ? "" : ", needs a cable");
}

/** @param {string[]} names */
function listed(names) {
  if (!names.length) return "No node is ticked.";
  const more = names.length > NAMED ? ` and ${grouped(names.length - NAMED)} more` : "";
  return `${counted(names.length, "node")} ticked: ${names.slice(0, NAMED).join(", ")}${more}.`;
}

export function nodeChoice() {
  const {parameters} = place();
  const query = {search: parameters.get("search") ?? "", sort: "name", descending: false, page: 1};
  /** Names by id. @type {Map<string, string>} */
  const ticked = new Map();
  /** @type {NodeStatus[]} */
  let shown = [];
  /** @type {AbortController | null} */
  let gathering = null;
  let proposed = parameters.get("node");
  const list = element("div", "choices"),
    tally = element("output"),
    problem = problemLine();
  const nothing = element("p", {className: "quiet", hidden: true}, "No node matches.");
  const pages = pager(PAGE_SIZE, (page) => ask({page})),
    search = searchBox(query.search, (text) => ask({search: text, page: 1}));
  const showList = keptList(list, (/** @type {NodeStatus} */ node) => node.node_id, choiceView);

  /** @param {NodeStatus} first */
  function choiceView({node_id}) {
    const box = element("input", {type: "checkbox"}),
      name = element("span"),
      runs = element("span", "detail");
    box.addEventListener("change", () => {
      if (box.checked) ticked.set(node_id, name.textContent);
      else ticked.delete(node_id);
      show();
    });
    return {
      root: element("label", "check", box, element("span", "", name, " ", runs)),
      show(/** @type {NodeStatus} */ node) {
        Object.assign(box, {checked: ticked.has(node_id), disabled: !isUpdatable(node) && !ticked.has(node_id)});
        setText(name, node.name);
        setText(runs, about(node));
      },
    };
  }

  function show() {
    showList(shown);
    setText(tally, gathering ? "Finding all that match…" : listed([...ticked.values()]));
  }

  /** @param {Partial<typeof query>} changes */
  function ask(changes) {
    Object.assign(query, changes);
    following.refresh();
  }

  /** Ticks all or none, so that a failure halfway cannot pass for the whole. */
  async function tickAll() {
    gathering?.abort();
    gathering = new AbortController();
    const {signal} = gathering,
      wanted = {...query, search: search.value},
      found = [];
    let failure = "";
    show();
    try {
      for (let page = 1, last = 1; page <= last; page++) {
        const fleet = await loadPage({...wanted, page}, LARGEST_PAGE, signal);
        found.push(...fleet.nodes.filter(isUpdatable));
        last = lastPage(fleet.matching, LARGEST_PAGE);
      }
    } catch (error) {
      failure = explained(error);
    }
    if (signal.aborted) return;
    gathering = null;
    if (!failure) for (const node of found) ticked.set(node.node_id, node.name);
    show();
    if (failure || !found.length) setText(tally, `${failure || "None of them takes updates."} ${tally.value}`);
  }

  /** @param {string[]} [names] All, unless given. */
  function untick(names) {
    const unwanted = new Set(names ?? ticked.values());
    gathering?.abort();
    gathering = null;
    for (const [id, name] of ticked) if (unwanted.has(name)) ticked.delete(id);
    show();
  }

  const following = follow({
    load: (signal) => loadPage(query, PAGE_SIZE, signal),
    concerns: changesNodes,
    restMs: 2_000,
    fail: problem.show,
    show(fleet) {
      problem.show("");
      shown = fleet.nodes;
      for (const node of shown) {
        if (ticked.has(node.node_id) || (node.node_id === proposed && isUpdatable(node)))
          ticked.set(node.node_id, node.name);
      }
      proposed = null;
      nothing.hidden = fleet.matching > 0;
      pages.show(fleet.page, fleet.matching);
      show();
    },
  });
  const buttons = element(
    "div",
    "actions",
    button("Tick all that match", tickAll),
    button("Tick none", () => untick()),
  );
  return {
    root: element(
      "fieldset",
      "",
      element("legend", "", "Nodes"),
      element(
        "div",
        "stack",
        element("div", "title toolbar", search, buttons),
        problem.root,
        list,
        nothing,
        pages.root,
        tally,
      ),
    ),
    names: () => [...ticked.values()],
    isGathering: () => gathering !== null,
    untick,
    close() {
      following.stop();
      gathering?.abort();
    },
  };
}
