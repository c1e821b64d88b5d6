// A node's link, firmware and key.
/** @import {NodeStatus} from "../types.js" */
/** @import {FullNode} from "./types.js" */
import {card, element, keptList, setText} from "../elements.js";
import {grouped, hasFailed, moment, resetCause, running, standing, updateToMention} from "../words.js";

/** @typedef {[term: string, value: string | null | undefined, className?: string]} Fact One with no value is left out. */

const ROTATIONS = new Map([
  ["waiting", "waiting for the node to fetch its new key"],
  ["sent", "the node has its new key, and has not used it yet"],
  ["awaiting backup", "the node keeps its old key until a backup holds the new one"],
  ["erasing", "the node is erasing its old key"],
]);

/** @param {NodeStatus} status @returns {Fact[]} */
function linkFacts(status) {
  const {frames, missed, rssi_dbm, snr_db} = status, drops = Object.entries(status.drops);
  return [
    ["Link quality", frames ? `${Math.floor(100 * frames / (frames + missed))}%` : "no frames yet"],
    ["Frames", frames ? `${grouped(frames)} (${grouped(missed)} missed)` : null],
    ["Readings", grouped(status.readings)],
    ["Lost readings", grouped(status.lost) + (status.lost_is_exact ? "" : " or more"), status.lost ? "warn" : ""],
    ["Signal", rssi_dbm === null ? null : `${rssi_dbm} dBm`],
    ["Signal to noise", snr_db === null ? null : `${snr_db} dB`],
    ["Dropped frames", drops.map(([reason, count]) => `${reason} ${grouped(count)}`).join(" · ") || "none", "wide"],
    ["Heard on", status.link && `${status.link}${status.gateway ? `, by ${status.gateway}` : ""}`, "wide"],
  ];
}

/** @param {NodeStatus} status @returns {Fact[]} */
function firmwareFacts(status) {
  const {firmware} = status, part = updateToMention(status);
  return [
    ["Runs", running(firmware) || "not reported"],
    ["Reboots", grouped(status.reboots)],
    ["Last reset", resetCause(firmware), "wide"],
    ["Update", part && `to ${part.version}: ${standing(part)}${part.reason && `. ${part.reason}`}`,
      part && hasFailed(part) ? "wide bad" : "wide"],
    ["Updates over the link", firmware && (firmware.updatable ? "possible" : firmware.why_not), "wide"],
  ];
}

/** @param {FullNode} node @param {NodeStatus} status @returns {Fact[]} */
function keyFacts(node, status) {
  const key = node.keys.find(({heard}) => heard) ?? node.keys.at(-1), underWay = ROTATIONS.get(node.rotation ?? "");
  return [
    ["Node id", node.node_id],
    ["Mode", status.one_way ? "one-way" : "two-way"],
    ["Cipher", key && `AES-${key.key_bits}, ${key.tag_length}-byte tag`, "wide"],
    ["Key made", node.key_created && moment(node.key_created), "wide"],
    ["Forward secrecy", node.forward_secret ? "on" : "off"],
    ["Rotation", underWay ?? node.rotation ?? "none", underWay ? "wide" : ""],
  ];
}

/** @param {string} title */
function makeFacts(title) {
  const list = element("dl", "facts");
  const showFacts = keptList(list, (/** @type {Fact} */ [term]) => term, ([term]) => {
    const shown = element("dd"), root = element("div", "", element("dt", "", term), shown);
    return {root, show([, value, className = ""]) {
      setText(shown, value ?? "");
      root.className = className;
    }};
  });
  return {root: card(title, list), show: (/** @type {Fact[]} */ facts) => showFacts(facts.filter(([, value]) => value))};
}

export function makeDetails() {
  const link = makeFacts("Link"), firmware = makeFacts("Firmware"), key = makeFacts("Key");
  return {
    root: element("div", "node-details", link.root, firmware.root, key.root),
    /** @param {FullNode} node @param {NodeStatus} status */
    show(node, status) {
      link.show(linkFacts(status));
      firmware.show(firmwareFacts(status));
      key.show(keyFacts(node, status));
    },
  };
}
