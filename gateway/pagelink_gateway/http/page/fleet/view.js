// All nodes, a page at a time. The search, the order and the page are in the URL.
/** @import {Fleet, NodeStatus, View} from "../types.js" */
/** @import {Query} from "./query.js" */
import {addNode} from "../admin/add.js";
import {button, element, hasFocus, isSelected, keptList, setText} from "../elements.js";
import {pager} from "../pager.js";
import {problemLine} from "../problem-line.js";
import {lastList, linkTo, place, setParameters, setTitle} from "../router.js";
import {follow} from "../state/follow.js";
import {may} from "../state/session.js";
import {counted} from "../words.js";
import {changesNodes, FLEET_MAX_AGE_MS, loadPage, searchBox} from "./query.js";
import {nodeRow} from "./row.js";
import {BY_ATTENTION, isSort, sorting} from "./sorting.js";
import {summary} from "./summary.js";

const PAGE_SIZE = 50;

/** @returns {Query} */
function queryInUrl() {
  const {parameters} = place(),
    sort = parameters.get("sort") ?? "",
    page = parameters.get("page") ?? "";
  return {
    search: parameters.get("search") ?? "",
    sort: isSort(sort) ? sort : BY_ATTENTION,
    descending: parameters.get("descending") === "true",
    page: /^[1-9]\d{0,6}$/.test(page) ? Number(page) : 1,
  };
}

/** @param {Query} query */
function noteInUrl({search, sort, descending, page}) {
  setParameters({
    search,
    sort: sort === BY_ATTENTION ? "" : sort,
    descending: descending ? "true" : "",
    page: page > 1 ? page : "",
  });
  lastList.link = location.hash;
}

/** @param {Fleet} fleet @param {string} search */
function found({matching, total}, search) {
  if (!total) return "There are no nodes yet. The command “pagelink flash” adds one, and puts its key on the board.";
  if (!search.trim()) return "";
  return matching ? `${counted(matching, "node")} found.` : `No node matches “${search.trim()}”.`;
}

/**
 * A row that has the focus or a selection stays where it is, even once its node belongs on another page.
 * @param {NodeStatus[]} nodes @param {HTMLTableSectionElement} rows @param {AbortSignal} signal
 */
async function withHeldRow(nodes, rows, signal) {
  const held = [...rows.rows].find((row) => hasFocus(row) || isSelected(row));
  const isHeld = (/** @type {NodeStatus} */ node) => node.node_id === held?.dataset.id;
  if (!held || nodes.some(isHeld)) return nodes;
  const byId = await loadPage(
    {search: held.dataset.id ?? "", sort: "name", descending: false, page: 1},
    PAGE_SIZE,
    signal,
  );
  return [...nodes.slice(0, held.sectionRowIndex), ...byId.nodes.filter(isHeld), ...nodes.slice(held.sectionRowIndex)];
}

/** @type {View} */
export function showFleet(container) {
  const query = queryInUrl(),
    figures = summary(),
    problem = problemLine();
  const order = sorting(query, (chosen) => ask({...chosen, page: 1}));
  const pages = pager(PAGE_SIZE, (page) => {
    ask({page});
    search.scrollIntoView({block: "nearest"});
  });
  const rows = element("tbody"),
    outcome = element("output", "empty", "Loading…");
  const showRows = keptList(rows, (/** @type {NodeStatus} */ node) => node.node_id, nodeRow);
  const actionsHeading = may("operate") ? [element("th", {scope: "col"}, element("span", "unseen", "Actions"))] : [];
  const table = element(
    "table",
    {id: "fleet", ariaLabel: "Nodes", hidden: true},
    element("thead", "", element("tr", "", ...order.headings, ...actionsHeading)),
    rows,
  );
  const update = element("a", {className: "button", href: "#/updates"}, "Update firmware");
  const actions = may("admin") ? [element("div", "actions", update, button("Add a node", addNode, "primary"))] : [];
  const search = searchBox(query.search, (text) => ask({search: text, page: 1}));
  let isAskedAnew = false;

  /** @param {Partial<Query>} changes */
  function ask(changes) {
    noteInUrl(Object.assign(query, changes));
    isAskedAnew = true;
    following.refresh();
  }

  /** When the row that has the focus goes, the one that takes its place gets it. @param {NodeStatus[]} nodes */
  function showKeepingFocus(nodes) {
    const focused = [...rows.rows].findIndex(hasFocus);
    showRows(nodes);
    if (focused < 0 || hasFocus(rows)) return;
    (rows.rows[Math.min(focused, nodes.length - 1)]?.querySelector("a") ?? search).focus();
  }

  lastList.link = location.hash || "#/";
  setTitle("Nodes");
  container.append(
    element("div", "title", element("h1", "", "Nodes"), ...actions),
    problem.root,
    ...figures.parts,
    element(
      "section",
      {className: "card", ariaLabel: "List of nodes"},
      element("div", "title toolbar", search, order.controls),
      outcome,
      pages.root,
      table,
    ),
  );
  const following = follow({
    async load(signal) {
      const fleet = await loadPage(query, PAGE_SIZE, signal);
      return isAskedAnew ? fleet : {...fleet, nodes: await withHeldRow(fleet.nodes, rows, signal)};
    },
    concerns: changesNodes,
    restMs: 1_000,
    maxAgeMs: FLEET_MAX_AGE_MS,
    fail: problem.show,
    show(fleet) {
      if (fleet.page !== query.page) noteInUrl(Object.assign(query, {page: fleet.page}));
      isAskedAnew = false;
      problem.show("");
      figures.show(fleet);
      showKeepingFocus(fleet.nodes);
      pages.show(fleet.page, fleet.matching);
      table.hidden = !fleet.nodes.length;
      outcome.className = fleet.matching ? "quiet" : "empty";
      setText(outcome, found(fleet, query.search));
      update.href = linkTo("updates", {search: query.search});
    },
  });
  return following.stop;
}
