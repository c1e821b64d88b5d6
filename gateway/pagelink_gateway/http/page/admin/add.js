// Adding a node, and saying how its key gets onto a board.
/** @import {NodeDetail} from "../types.js" */
import {change} from "../api.js";
import {ask, tell} from "../dialog.js";
import {copyable, element, field} from "../elements.js";
import {nodeLink} from "../router.js";

export const NAME_RULE = "Up to 64 letters, digits, spaces, dots, hyphens and underscores.";

/** No name holds a letter that a shell would expand within double quotes. @param {string} word */
const forShell = (word) => (/^[\p{L}\p{M}\p{N}._:/-]+$/u.test(word) ? word : `"${word}"`);

/** @param {NodeDetail} node */
function sayHowToFlash(node) {
  const gateway = new URL(".", location.href).href.replace(/\/$/, "");
  tell(
    `Added ${node.name}`,
    element(
      "p",
      "",
      "Now flash its board. Plug that into a computer with pagelink, set ",
      element("code", "", "PAGELINK_TOKEN"),
      " to an admin's token, and run:",
    ),
    copyable(`pagelink flash ${forShell(node.name)} --board uno --gateway ${forShell(gateway)}`),
    element(
      "p",
      "quiet",
      "Give your own board in place of uno. For a program of your own, put its folder after the name.",
    ),
    element("p", "", element("a", {href: nodeLink(node.node_id)}, `Go to ${node.name}`)),
  );
}

export function addNode() {
  const name = element("input", {autocomplete: "off", spellcheck: false}),
    note = element("input", {autocomplete: "off"});
  const forwardSecret = element("input", {type: "checkbox"});
  ask({
    title: "Add a node",
    content: [
      field("Name", name),
      element("p", "detail", NAME_RULE),
      field("Note, if you like", note),
      element("label", "check", forwardSecret, "Make its key forward-secret, so that it can be rotated"),
    ],
    verb: "Add",
    act: () => change("POST", "nodes", {name: name.value, note: note.value, forward_secret: forwardSecret.checked}),
    done: sayHowToFlash,
  });
}
