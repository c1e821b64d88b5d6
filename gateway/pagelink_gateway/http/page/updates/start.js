// The form that starts an update.
/** @import {Update} from "../types.js" */
import {change} from "../api.js";
import {button, card, element, field} from "../elements.js";
import {explainedChange, Problem} from "../problem.js";
import {counted} from "../words.js";
import {adviceOn} from "./advice.js";
import {nodeChoice} from "./choice.js";
import {readRelease} from "./release.js";

// Two images in hex may be 4 MB, and the line to the gateway may be slow.
const UPLOAD_LIMIT_MS = 120_000;

export function startForm() {
  const files = element("input", {type: "file", multiple: true, accept: ".bin,.json"}),
    choice = nodeChoice();
  const start = button("Start the update", submit, "primary");
  const result = element("output", {id: "update-result"}),
    buttons = element("div", "actions", start);

  /** @param {string} text @param {string} tone @param {HTMLElement[]} remedies */
  function say(text, tone = "", ...remedies) {
    Object.assign(result, {value: text, className: `notice ${tone}`});
    while (start.nextSibling) start.nextSibling.remove();
    buttons.append(...remedies);
  }

  /** @param {unknown} error */
  function sayWhyNot(error) {
    const {code = "", nodes = []} = /** @type {{code?: string, nodes?: {node: string}[]}} */ (
      error instanceof Problem ? error.details : {}
    );
    const untick = button(`Untick the ${counted(nodes.length, "node")} that cannot take it`, () => {
      choice.untick(nodes.map(({node}) => node));
      start.focus();
      say("");
    });
    say([explainedChange(error), ...adviceOn([code])].join(" "), "bad", ...(nodes.length ? [untick] : []));
  }

  async function submit() {
    if (start.ariaDisabled) return;
    start.ariaDisabled = "true";
    try {
      const release = await readRelease([...(files.files ?? [])]),
        nodes = choice.names();
      if (choice.isGathering()) throw new Problem("Wait until all the nodes that match have been found.");
      if (!nodes.length) throw new Problem("Tick the nodes to update.");
      say("Starting…");
      /** @type {Update} */
      const update = await change("POST", "updates", {nodes, ...release}, {limitMs: UPLOAD_LIMIT_MS});
      say(`Started the update to ${update.version}. It goes on if you close this page.`, "good");
      choice.untick(nodes);
    } catch (error) {
      sayWhyNot(error);
    }
    start.ariaDisabled = null;
  }

  // It is no <form>, so that Enter in the search starts nothing.
  const root = card(
    "Start an update",
    field("The files of a release: slot0.bin, slot1.bin and release.json", files),
    choice.root,
    result,
    buttons,
  );
  return {root, close: choice.close};
}
