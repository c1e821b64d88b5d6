// What stands under the field for a node's name.
import {element, setText} from "../elements.js";
import {loadPage, onTypingPause} from "../fleet/query.js";
import {folded} from "../words.js";

const RULE = "Up to 64 letters, digits, spaces, dots, hyphens and underscores.";
const LARGEST_PAGE = 500;

/** @param {string} name @param {string} ownId */
async function warningOn(name, ownId) {
  if (!name) return "";
  const {nodes} = await loadPage({search: name, sort: "name", descending: false, page: 1}, LARGEST_PAGE);
  const alike = nodes.filter((node) => node.node_id !== ownId && folded(node.name) === folded(name));
  if (alike.some((node) => node.name === name)) return `Another node is called “${name}”.`;
  return alike.length ? `This differs from the node “${alike[0].name}” only by case or spaces, so the two are easily mixed up.` : "";
}

/**
 * The rule for names, and a warning while the name looks like another node's.
 * @param {HTMLInputElement} input @param {string} ownId That of the node that is being renamed.
 */
export function nameAdvice(input, ownId = "") {
  const warning = element("p", {className: "notice warn", role: "status"});
  onTypingPause(input, async (typed) => {
    // It is only a hint, and the frame tells of a gateway that does not answer.
    const sentence = await warningOn(typed.trim().normalize(), ownId).catch(() => "");
    if (input.value === typed) setText(warning, sentence);
  });
  return [element("p", "detail", RULE), warning];
}
