// The card from which a node's commands are sent.
/** @import {Channel, NodeStatus} from "../types.js" */
/** @import {LastValues} from "./last-values.js" */
/** @import {FullCommand, FullNode} from "./types.js" */
import {card, element, field, keptList, setText} from "../elements.js";
import {may} from "../state/session.js";
import {Sender} from "./sender.js";
import {makeWidget} from "./widgets.js";
import {makeWrittenCommand} from "./written-command.js";

/** @typedef {{channel: Channel, setting: unknown}} Item */

const LIFETIMES = Object.entries({"5 minutes": 300, "1 hour": 3600, "1 day": 86_400, "7 days": 604_800});

/** The first click of two can have ended its command before the second comes. @param {HTMLElement} root */
function ignoreRepeats(root) {
  root.addEventListener("click", (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  }, {capture: true});
  root.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  });
}

/** @param {FullNode} node @param {NodeStatus} status @param {boolean} hasControls */
function remark(node, status, hasControls) {
  if (status.one_way) return "A one-way node takes no commands.";
  if (!may("operate")) return "Sending commands needs the role operate.";
  if (hasControls || node.command_type) return "";
  return status.last_heard ? "No channel of this node can be set." : "Its controls appear once the node has been heard.";
}

/** @param {string} nodeId @param {() => void} refresh */
export function makeControls(nodeId, refresh) {
  const lifetime = element("select", "", ...LIFETIMES.map(([label, seconds]) => new Option(label, `${seconds}`)));
  const target = {nodeId, refresh, lifetime: () => Number(lifetime.value)}, writtenSender = new Sender(target, "");
  const written = makeWrittenCommand(writtenSender), list = element("div", "controls"), note = element("p", "quiet");
  const more = element("details", {hidden: true}, element("summary", "", "More options"),
    element("div", "stack", field("Each command waits for the node for", lifetime), written.root));
  const root = card("Controls", note, list, more);
  ignoreRepeats(root);

  /** Those of the channels, by description. @type {Map<string, Sender>} */
  const senders = new Map();
  const keyOf = (/** @type {Item} */ {channel}) => JSON.stringify(channel);
  const senderOf = (/** @type {Item} */ item) => {
    const sender = senders.get(keyOf(item)) ?? new Sender(target, keyOf(item), item.channel.name);
    senders.set(keyOf(item), sender);
    return sender;
  };
  const showItems = keptList(list, keyOf, (item) => {
    const sender = senderOf(item), widget = makeWidget(item.channel, sender);
    return {
      root: element("div", {role: "group", ariaLabel: item.channel.name}, widget.root, sender.root),
      show: ({setting}) => widget.show(setting),
    };
  });

  return {
    root,
    /** @param {FullNode} node @param {NodeStatus} status @param {LastValues} last @param {FullCommand[]} commands */
    show(node, status, last, commands) {
      const maySend = may("operate") && !status.one_way;
      const channels = maySend ? [...node.channels.filter(({writable}) => writable), ...node.controls] : [];
      const items = channels.map((channel) => ({channel, setting: last.setting(channel.name)}));
      for (const sender of new Set([writtenSender, ...senders.values(), ...items.map(senderOf)])) sender.see(commands);
      showItems(items);
      written.show(node.command_type);
      setText(note, remark(node, status, channels.length > 0));
      note.hidden = !note.textContent;
      list.hidden = !channels.length;
      if (more.hidden && maySend) more.open = writtenSender.isBusy || Boolean(node.command_type && !channels.length);
      more.hidden = !maySend;
    },
    close() {
      for (const sender of [writtenSender, ...senders.values()]) sender.close();
    },
  };
}
