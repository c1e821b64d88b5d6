// The gateways on this store: their links, stray frames, outboxes, and the store itself.
/** @import {Fleet, View} from "../types.js" */
import {get} from "../api.js";
import {card, element, setAge, setText} from "../elements.js";
import {FLEET_MAX_AGE_MS} from "../fleet/query.js";
import {problemLine} from "../problem-line.js";
import {setTitle} from "../router.js";
import {follow} from "../state/follow.js";
import {elementColumn, keptTable, textColumn} from "../table.js";
import {grouped, size} from "../words.js";

/** @typedef {Fleet["gateways"][number]["links"][number] & {gateway: string}} Link */
/** @typedef {Fleet["drops"][number]} Drop */

const linkTable = () =>
  keptTable(
    [
      textColumn("Gateway", (/** @type {Link} */ link) => link.gateway),
      textColumn("Link", (link) => link.url),
      elementColumn("State", "span", (badge, link) => {
        badge.className = `badge ${link.up ? "good" : "bad"}`;
        setText(badge, link.up ? "up" : "down");
      }),
      textColumn("Why", (link) => (link.up ? "" : link.detail)),
    ],
    (link) => `${link.gateway} ${link.url}`,
    "No gateway has a link.",
  );

const dropTable = () =>
  keptTable(
    [
      textColumn("Link", (/** @type {Drop} */ drop) => drop.link),
      textColumn("Reason", (drop) => drop.reason + (drop.last_node_id ? `, last from id ${drop.last_node_id}` : "")),
      textColumn("Frames", (drop) => grouped(drop.count)),
      elementColumn("Latest", "time", (time, drop) => setAge(time, drop.last_time)),
    ],
    (drop) => `${drop.link} ${drop.reason}`,
    "There have been none.",
  );

const outboxTable = () =>
  keptTable(
    [
      textColumn("Outbox", (/** @type {[string, number]} */ [name]) => name),
      textColumn("Waiting", ([, count]) => grouped(count)),
    ],
    ([name]) => name,
    "Nothing is published to MQTT.",
  );

/** @type {[label: string, text: (store: NonNullable<Fleet["store"]>) => string][]} */
const STORE_FACTS = [
  ["Size", (store) => size(store.bytes)],
  ["Readings", (store) => grouped(store.readings)],
  ["Growth", (store) => (store.bytes_per_day === null ? "not known yet" : `${size(store.bytes_per_day)} a day`)],
];

/** @type {View} */
export function showGateway(container) {
  const problem = problemLine(),
    links = linkTable(),
    drops = dropTable(),
    outboxes = outboxTable();
  const facts = STORE_FACTS.map(() => element("dd", "", "–"));
  const store = element(
    "dl",
    "facts",
    ...STORE_FACTS.map(([label], index) => element("div", "", element("dt", "", label), facts[index])),
  );
  setTitle("Gateway");
  container.append(
    element("h1", "", "Gateway"),
    problem.root,
    card("Links", links.root),
    element("div", "columns", card("Store", store), card("Readings that wait for MQTT", outboxes.root)),
    card("Dropped frames that belong to no node", drops.root),
  );
  return follow({
    load: (signal) => get("fleet", {query: {limit: 0}, signal}),
    concerns: (push) => push.nodes === null,
    restMs: 2_000,
    maxAgeMs: FLEET_MAX_AGE_MS,
    fail: problem.show,
    show(/** @type {Fleet} */ fleet) {
      problem.show("");
      links.show(fleet.gateways.flatMap(({name, links}) => links.map((link) => ({...link, gateway: name}))));
      drops.show(fleet.drops);
      outboxes.show(Object.entries(fleet.unpublished));
      for (const [index, [, text]] of STORE_FACTS.entries())
        setText(facts[index], fleet.store ? text(fleet.store) : "–");
    },
  }).stop;
}
