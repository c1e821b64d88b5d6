// Adding a node, and saying how its key gets onto a board.
/** @import {NodeDetail} from "../types.js" */
import {change} from "../api.js";
import {ask, tell} from "../dialog.js";
import {copyable, element, field} from "../elements.js";
import {nodeLink} from "../router.js";
import {nameAdvice} from "./naming.js";

/** No name holds a letter that a shell would expand within double quotes. @param {string} word */
const forShell = (word) => (/^[\p{L}\p{M}\p{N}._:/-]+$/u.test(word) ? word : `"${word}"`);

/** @param {string} name @param {boolean} isOneWay */
export function howToFlash(name, isOneWay = false) {
  const gateway = new URL(".", location.href).href.replace(/\/$/, "");
  return [
    element(
      "p",
      "",
      "To flash its board, plug that into a computer with pagelink, set ",
      element("code", "", "PAGELINK_TOKEN"),
      " to an admin's token, and run:",
    ),
    copyable(`pagelink flash ${forShell(name)} --board uno${isOneWay ? " --one-way" : ""} --gateway ${forShell(gateway)}`),
    element(
      "p",
      "quiet",
      "Give your own board in place of uno. For a program of your own, put its folder after the name.",
    ),
  ];
}

/** @param {NodeDetail} node */
function sayHowToFlash({name, node_id}) {
  tell(`Added ${name}`, ...howToFlash(name), element("p", "", element("a", {href: nodeLink(node_id)}, `Go to ${name}`)));
}

export function addNode() {
  const name = element("input", {autocomplete: "off", spellcheck: false}),
    note = element("input", {autocomplete: "off"});
  const forwardSecret = element("input", {type: "checkbox"});
  ask({
    title: "Add a node",
    content: [
      field("Name", name),
      ...nameAdvice(name),
      field("Note, if you like", note),
      element("label", "check", forwardSecret, "Make its key forward-secret, so that it can be rotated"),
    ],
    verb: "Add",
    act: () => change("POST", "nodes", {name: name.value, note: note.value, forward_secret: forwardSecret.checked}),
    done: sayHowToFlash,
  });
}
