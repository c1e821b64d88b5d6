// What an admin can do to one node.
import {element} from "../elements.js";
import {may} from "../state/session.js";

/**
 * A row of buttons, hidden from other roles. Make it once: each button asks for the node's present name.
 * @param {{node_id: string, name: string}} node
 * @returns {HTMLElement}
 */
export function adminActions(node) {
  return element("div", {className: "actions", role: "group", ariaLabel: `Manage ${node.name}`, hidden: !may("admin")});
}
