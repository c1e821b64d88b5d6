// One node in the fleet's table.
/** @import {NodeStatus, Reading} from "../types.js" */
import {offerActions} from "../admin/actions.js";
import {button, element, keptList, phraseList, setAge, setText} from "../elements.js";
import {nodeLink} from "../router.js";
import {may} from "../state/session.js";
import {grouped, hasFailed, resetCause, running, spelled, standing, toneOf, updateToMention} from "../words.js";

const SHOWN_VALUES = 6,
  SHOWN_LETTERS = 80;

/** @param {string} text */
const shortened = (text) => (text.length > SHOWN_LETTERS ? `${[...text].slice(0, SHOWN_LETTERS - 1).join("")}…` : text);

/** @param {Reading | null} reading @returns {[string, string][]} */
function lastValues(reading) {
  if (!reading) return [];
  if (reading.problem) return [["undecoded:", shortened(reading.problem)]];
  const names = Object.keys(reading.values),
    more = names.length - SHOWN_VALUES;
  /** @type {[string, string][]} */
  const shown = names.slice(0, SHOWN_VALUES).map((name) => [name, shortened(spelled(reading, name))]);
  return more > 0 ? [...shown, [`and ${more} more`, ""]] : shown;
}

/** @param {[string, string]} first */
function valueView([name]) {
  const value = element("strong");
  return {
    root: element("li", "tag", element("span", "quiet", name), " ", value),
    show: (/** @type {[string, string]} */ [, text]) => setText(value, text),
  };
}

/** @param {NodeStatus} node */
const signal = ({rssi_dbm, snr_db}) =>
  [...(rssi_dbm === null ? [] : [`${rssi_dbm} dBm`]), ...(snr_db === null ? [] : [`SNR ${snr_db} dB`])].join(", ");

/** @param {NodeStatus} node */
const quality = ({frames, missed}) => (frames ? `${Math.floor((100 * frames) / (frames + missed))}% of frames` : "");

/** On a narrow screen the label stands beside the content. @param {string} label @param {Node[]} content */
function cell(label, className = "", ...content) {
  const made = element("td", className, element("div", "", ...content));
  made.dataset.label = label;
  return made;
}

/** @param {NodeStatus} first */
export function nodeRow(first) {
  let node = first;
  const name = element("a", {href: nodeLink(first.node_id)}),
    note = element("p", "note detail");
  const state = element("span"),
    attention = element("ul", "plain detail warn attention"),
    heard = element("time");
  const values = element("ul", "plain values"),
    readings = element("p"),
    lost = element("p");
  const strength = element("p"),
    frames = element("p"),
    drops = element("ul", "plain detail");
  const firmware = element("p"),
    reset = element("p", "detail"),
    update = element("p");
  const manage = button("Manage", () => offerActions(node), "small");
  const showAttention = phraseList(attention),
    showDrops = phraseList(drops);
  const showValues = keptList(values, (/** @type {[string, string]} */ [key]) => key, valueView);
  const cells = {
    heard: cell("Last heard", "", heard),
    values: cell("Last values", "", values),
    link: cell("Signal", "", strength, frames, drops),
    readings: cell("Readings", "number", readings),
    lost: cell("Lost", "number", lost),
    firmware: cell("Firmware", "", firmware, reset, update),
  };
  const root = element(
    "tr",
    "",
    element("th", {scope: "row"}, name, note),
    element("td", "state", state, attention),
    ...Object.values(cells),
    ...(may("operate") ? [element("td", "manage", manage)] : []),
  );
  root.dataset.id = first.node_id;
  return {
    root,
    show(/** @type {NodeStatus} */ latest) {
      node = latest;
      const part = updateToMention(node);
      root.classList.toggle("needs-attention", node.attention.length > 0);
      setText(name, node.name);
      setText(note, node.note);
      manage.ariaLabel = `Manage ${node.name}`;
      state.className = `badge ${toneOf(node.state)}`;
      setText(state, node.state);
      showAttention(node.attention.filter((phrase) => phrase !== node.state));
      setAge(heard, node.last_heard);
      showValues(lastValues(node.last_reading));
      setText(strength, signal(node));
      setText(frames, quality(node));
      showDrops(Object.entries(node.drops).map(([reason, count]) => `${reason} ${grouped(count)}`));
      setText(readings, grouped(node.readings));
      setText(lost, grouped(node.lost) + (node.lost_is_exact || !node.last_heard ? "" : " or more"));
      lost.className = node.lost ? "" : "quiet";
      setText(firmware, running(node.firmware));
      setText(reset, node.firmware?.reset_cause ? `Last reset: ${resetCause(node.firmware)}` : "");
      setText(update, part ? `to ${part.version}: ${standing(part)}` : "");
      update.className = part && hasFailed(part) ? "detail bad" : "detail";
      for (const each of Object.values(cells)) each.classList.toggle("blank", !node.last_heard || !each.textContent);
    },
  };
}
