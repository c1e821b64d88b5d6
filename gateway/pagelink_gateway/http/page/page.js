// Whatever comes from a node reaches the document only as a text node.
/** @import {Channel, Command, NodeDetail, NodeStatus, Overview, Point, Reading} from "./types.js" */
import {api, explained, SignedOut, session} from "./api.js";
import {byId, element, setText} from "./elements.js";
import {plot} from "./plot.js";
import {showUpdates} from "./updates.js";
import {aboutFirmware, ago, hasFailed, resetCause, running, standing, updateToMention} from "./words.js";

const REFRESH_MS = 1000, SHOWN_NODES = 200, PLOTTED_READINGS = 300, NUMBER = 0, BOOLEAN = 1;
/** @type {string | undefined} */
let chosen;
/** @type {(Channel | null)[]} */
let channels = [];
let offered = "", refreshing = false;

/** @param {Node | string} content */
const cell = (content, className = "") => element("td", className, content);

/** @param {Reading} reading @param {string} name */
const unitOf = (reading, name) => Object.hasOwn(reading.units, name) ? reading.units[name] : "";

/** @param {Reading} reading @param {string} name */
function spelled(reading, name) {
  const value = reading.values[name];
  if (value === null) return "unknown";
  if (typeof value === "boolean") return value ? "on" : "off";
  const unit = unitOf(reading, name);
  return (typeof value === "string" ? value : JSON.stringify(value)) + (unit && ` ${unit}`);
}

/** @param {Reading | null} reading */
function lastValues(reading) {
  if (!reading) return "";
  if (reading.problem) return `undecoded: ${reading.problem}`;
  return Object.keys(reading.values).map((name) => `${name} ${spelled(reading, name)}`).join(" · ");
}

/** @param {[string, number][]} entries */
const counted = (entries) => entries.map(([reason, count]) => `${reason} ${count}`).join(" · ");

/** @param {NodeStatus} node */
function firmwareCell(node) {
  const made = cell(running(node.firmware)), part = updateToMention(node);
  if (part) made.append(element("div", hasFailed(part) ? "bad" : "quiet", `to ${part.version}: ${standing(part)}`));
  return made;
}

/** @param {NodeStatus} node */
function nodeRow(node) {
  const button = element("button", "", node.name);
  button.dataset.id = node.node_id;
  const quality = node.frames ? `${Math.floor(100 * node.frames / (node.frames + node.missed))}%` : "";
  const healthy = node.state === "online" && !node.warnings.length;
  return element("tr", node.node_id === chosen ? "chosen" : "",
    cell(button), cell(node.state + (node.warnings.length ? ", warning" : ""), healthy ? "good" : "bad"),
    cell(ago(node.last_heard)), cell(lastValues(node.last_reading)), cell(quality),
    cell(counted(Object.entries(node.drops)), "quiet"), firmwareCell(node), cell(resetCause(node.firmware)));
}

/** @param {Overview} status */
function showNodes(status) {
  const total = Object.values(status.states).reduce((sum, count) => sum + count);
  const waiting = Object.entries(status.unpublished).filter(([, count]) => count > 100);
  byId("summary").textContent = [
    `${status.states.online} of ${total} nodes online`,
    ...waiting.map(([name, count]) => `${count} readings wait for ${name}`),
  ].join(" · ");
  // Rows that have not changed stay, and so keep the focus and the selection.
  const body = byId("nodes");
  status.nodes.map(nodeRow).forEach((row, index) => {
    const old = body.rows[index] ?? body.appendChild(row);
    old.className = row.className;
    for (const [at, fresh] of [...row.cells].entries()) {
      if (!fresh.isEqualNode(old.cells[at])) old.cells[at].replaceWith(fresh);
    }
  });
  while (body.children.length > status.nodes.length) body.deleteRow(-1);
  byId("note").textContent = !total ? "There are no nodes yet. `pagelink flash` adds one."
    : status.nodes.length < total ? `${status.nodes.length} of ${total} shown.` : "";
}

/** @param {Overview} status */
function showLinks(status) {
  const strays = (/** @type {string} */ url) =>
    counted(status.drops.filter((d) => d.link === url).map((d) => [d.reason, d.count]));
  byId("links").replaceChildren(...status.gateways.flatMap((gateway) => gateway.links.map((link) =>
    element("tr", "", cell(gateway.name), cell(link.url),
      link.up ? cell("up", "good") : cell(`down: ${link.detail}`, "bad"), cell(strays(link.url), "quiet")))));
}

/** @param {Reading[]} readings @param {NodeDetail} node */
function showPlots(readings, node) {
  /** @type {Map<string, {name: string, points: Point[], latest: string, broken: boolean}>} */
  const series = new Map();
  for (const reading of readings.sort((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
    for (const [name, value] of Object.entries(reading.values)) {
      if (value === null) {
        for (const each of series.values()) {
          if (each.name === name) Object.assign(each, {latest: "unknown", broken: true});
        }
      }
      if (typeof value !== "number" && typeof value !== "boolean") continue;
      // New firmware can keep a channel's name and change its unit, or its kind.
      const key = JSON.stringify([name, unitOf(reading, name), typeof value]);
      const points = series.get(key)?.points ?? [];
      points.push([Date.parse(reading.time), value, series.get(key)?.broken ?? false]);
      series.set(key, {name, points, latest: spelled(reading, name), broken: false});
    }
  }
  const present = new Set([...node.channels, ...node.fields].map(({name}) => name));
  const origin = (/** @type {string} */ name) => present.has(name) ? "" : " (earlier firmware)";
  byId("plots").replaceChildren(...[...series.values()].map(({name, points, latest}) =>
    element("figure", "", element("figcaption", "", `${name}: ${latest}${origin(name)}`), plot(points, name))));
}

/** @param {Channel | null} channel */
function hint(channel) {
  if (!channel) return '{"field": 1}';
  if (channel.kind === BOOLEAN) return "on or off";
  if (channel.options.length) return channel.options.join(", ");
  const scaled = (/** @type {number} */ integer) => Number(`${integer}e${channel.exponent}`);
  const bounded = channel.kind === NUMBER && channel.minimum !== channel.maximum;
  return bounded ? `${scaled(channel.minimum)} to ${scaled(channel.maximum)} ${channel.unit}` : channel.unit;
}

// A null among `channels` stands for the node's protobuf command, written as JSON.
/** @param {NodeDetail} node @param {boolean} oneWay */
function offerCommands(node, oneWay) {
  const writable = oneWay ? [] : [...node.channels.filter((c) => c.writable), ...node.controls, ...(node.command_type ? [null] : [])];
  byId("command").hidden = !writable.length;
  if (offered === JSON.stringify([node.node_id, writable])) return;
  offered = JSON.stringify([node.node_id, writable]);
  channels = writable;
  byId("channel").replaceChildren(...writable.map((c) => element("option", "", c?.name ?? node.command_type ?? "")));
  byId("channel").dispatchEvent(new Event("change"));
  byId("result").value = "";
}

/** @param {NodeStatus} status */
function lost(status) {
  return status.lost_is_exact ? `${status.lost}` : `${status.lost} or more`;
}

/** @param {NodeStatus | undefined} status */
async function showDetail(status) {
  byId("detail").hidden = !status;
  if (!status) return;
  /** @type {[NodeDetail, Reading[]]} */
  const [node, readings] = await Promise.all([
    api(`nodes/${encodeURIComponent(status.name)}`),
    api(`readings?${new URLSearchParams({node: status.name, newest: "true", limit: `${PLOTTED_READINGS}`})}`),
  ]);
  byId("name").textContent = status.name;
  byId("counts").textContent = [
    `${status.readings} readings`, `${lost(status)} lost`,
    `${status.reboots} reboot${status.reboots === 1 ? "" : "s"}`, status.link ?? "no link yet",
  ].join(" · ");
  byId("warnings").replaceChildren(...status.warnings.map((text) => element("li", "", text)));
  setText(byId("firmware"), aboutFirmware(status.firmware));
  // A reading whose time is only a range has no place on a time axis, and a backlog can come late.
  showPlots(readings.filter((reading) => !reading.earliest).sort((a, b) => a.time.localeCompare(b.time)), node);
  offerCommands(node, status.one_way);
}

async function refresh() {
  if (refreshing || (document.hidden && offered)) return;
  refreshing = true;
  try {
    if (!session.token) throw new SignedOut("");
    /** @type {Overview} */
    const status = await api(`status?${new URLSearchParams({containing: byId("filter").value, limit: `${SHOWN_NODES}`})}`);
    const shown = status.nodes.find((node) => node.node_id === chosen) ?? status.nodes[0];
    chosen = shown?.node_id;
    showNodes(status);
    showLinks(status);
    await Promise.all([showDetail(shown), showUpdates(status.nodes)]);
    byId("problem").textContent = "";
  } catch (error) {
    if (error instanceof SignedOut) session.token = "";
    if (explained(error)) byId("problem").textContent = explained(error);
  }
  byId("sign-in").hidden = Boolean(session.token);
  byId("main").hidden = !session.token;
  refreshing = false;
}

/** @param {Event} event */
async function send(event) {
  event.preventDefault();
  const channel = channels[byId("channel").selectedIndex], text = byId("value").value, sentFor = offered;
  const show = (/** @type {string} */ message) => { if (offered === sentFor) byId("result").value = message; };
  try {
    const values = channel ? {[channel.name]: text} : JSON.parse(text);
    /** @type {Command} */
    let command = await api(`nodes/${encodeURIComponent(byId("name").textContent)}/commands`, {values});
    while (command.state === "queued" || command.state === "sent") {
      show(`${command.state}…`);
      await new Promise((resolve) => setTimeout(resolve, REFRESH_MS / 4));
      command = await api(`commands/${command.id}`);
    }
    show(command.state + (command.detail ? `: ${command.detail}` : ""));
  } catch (error) {
    show(explained(error));
  }
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  session.token = byId("token").value.trim();
  sessionStorage.setItem("token", session.token);
  refresh();
});
byId("nodes").addEventListener("click", (event) => {
  chosen = /** @type {Element} */ (event.target).closest("tr")?.querySelector("button")?.dataset.id;
  refresh();
});
byId("channel").addEventListener("change", () => {
  const channel = channels[byId("channel").selectedIndex];
  byId("value").placeholder = hint(channel);
  byId("options").replaceChildren(...(channel?.options ?? []).map((name) => new Option(name, name)));
});
byId("filter").addEventListener("input", refresh);
byId("command").addEventListener("submit", send);
setInterval(refresh, REFRESH_MS);
refresh();
