// What can be done to one node. Each action asks first, and names the node as it is called now.
/** @import {NodeDetail, Role} from "../types.js" */
import {change, get, nodePath} from "../api.js";
import {ask, tell} from "../dialog.js";
import {announce, button, element, field} from "../elements.js";
import {explained} from "../problem.js";
import {lastList, linkTo, place} from "../router.js";
import {may} from "../state/session.js";
import {nameAdvice} from "./naming.js";

/** @typedef {{node_id: string, name: string}} Named */
/** @typedef {(node: NodeDetail, path: string) => void} Action */

/** @type {Action} */
function rename(node, path) {
  const name = element("input", {value: node.name, autocomplete: "off", spellcheck: false});
  ask({
    title: `Rename ${node.name}`,
    content: [
      field("New name", name),
      ...nameAdvice(name, node.node_id),
      element(
        "p",
        "",
        "It keeps its key, its history and its Home Assistant entities. Its MQTT topics follow the name.",
      ),
    ],
    verb: "Rename",
    act: () => change("POST", `${path}/rename`, {name: name.value}),
    done: (/** @type {NodeDetail} */ renamed) => announce(`Renamed ${node.name} to ${renamed.name}.`),
  });
  name.select();
}

/** @type {Action} */
function editNote(node, path) {
  const note = element("input", {value: node.note, autocomplete: "off"});
  ask({
    title: `The note on ${node.name}`,
    content: [field("Note", note)],
    verb: "Save",
    act: () => change("PUT", `${path}/note`, {note: note.value}),
    done: () => announce(`Saved the note on ${node.name}.`),
  });
}

/** @type {Action} */
function rotate(node, path) {
  const title = `Rotate the key of ${node.name}`;
  if (node.keys.every(({one_way}) => one_way)) {
    tell(title, element("p", "", "A one-way node receives nothing, so it gets a new key only when you flash it by cable."));
    return;
  }
  if (!node.forward_secret) {
    tell(
      title,
      element(
        "p",
        "",
        "Only a forward-secret key can be rotated, and this node has none. To give it one, flash it by cable with ",
        element("code", "", "--forward-secret"),
        ".",
      ),
    );
    return;
  }
  ask({
    title: `${title}?`,
    content: [
      element(
        "p",
        "",
        "It fetches a new key over its link when it is next heard, and the gateway then refuses the old one. ",
        "It erases the old key once a backup holds the new.",
      ),
    ],
    verb: "Rotate",
    act: () => change("POST", `${path}/rotate`, {}),
    done: ({fingerprint}) => announce(`${node.name} is to fetch the new key ${fingerprint}.`),
  });
}

/** @type {Action} */
function update(node) {
  location.hash = linkTo("updates", {search: node.name, node: node.node_id});
}

/** @type {Action} */
function remove(node, path) {
  ask({
    title: `Remove ${node.name}?`,
    content: [
      element(
        "p",
        "",
        `This revokes the keys of ${node.name} (id ${node.node_id}) at once. `,
        "Its board is not heard again until you flash it anew. Its readings stay, and its name becomes free.",
      ),
    ],
    verb: "Remove",
    isDangerous: true,
    act: () => change("DELETE", path),
    done() {
      if (place().subject) location.replace(lastList.link);
      announce(`Removed ${node.name}.`);
    },
  });
}

/** @type {[label: string, role: Role, action: Action, className?: string][]} */
const ADMIN_ACTIONS = [
  ["Rename", "admin", rename],
  ["Rotate key", "admin", rotate],
  ["Update firmware", "admin", update],
  ["Remove", "admin", remove, "danger"],
];

/** A path takes a name before an id, and one node's name may look like another's id. @param {Named} node */
async function lookUp({node_id, name}) {
  /** @type {NodeDetail} */
  const found = await get(nodePath(node_id));
  if (found.node_id === node_id) return {node: found, path: nodePath(node_id)};
  return {node: /** @type {NodeDetail} */ (await get(nodePath(name))), path: nodePath(name)};
}

/** @param {Named} named @param {typeof ADMIN_ACTIONS} actions @param {() => void} beforehand */
function buttonsFor(named, actions, beforehand = () => {}) {
  let isLookingUp = false;
  return actions
    .filter(([, role]) => may(role))
    .map(([label, , action, className]) => {
      const made = button(
        label,
        async () => {
          if (isLookingUp) return;
          isLookingUp = true;
          try {
            const {node, path} = await lookUp(named);
            if (!made.isConnected) return;
            beforehand();
            action(node, path);
          } catch (error) {
            if (made.isConnected) tell(`${label}: nothing was done`, element("p", "notice bad", explained(error)));
          } finally {
            isLookingUp = false;
          }
        },
        className,
      );
      return made;
    });
}

/**
 * A row of buttons for a node's view, hidden from other roles. Make it once for each view.
 * @param {Named} node
 * @returns {HTMLElement}
 */
export function adminActions(node) {
  const buttons = buttonsFor(node, ADMIN_ACTIONS);
  return element(
    "div",
    {className: "actions", role: "group", ariaLabel: "Manage this node", hidden: !buttons.length},
    ...buttons,
  );
}

/** The same buttons and one for the note, in a dialog, for a row of the fleet. @param {Named} node */
export function offerActions(node) {
  const buttons = buttonsFor(node, [["Edit note", "operate", editNote], ...ADMIN_ACTIONS], () => dialog.close());
  const dialog = tell(`Manage ${node.name}`, element("div", "stack menu", ...buttons));
}
