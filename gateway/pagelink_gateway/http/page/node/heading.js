// A node's name, state, note and warnings, and how to flash one that was never heard.
/** @import {NodeStatus} from "../types.js" */
/** @import {FullNode} from "./types.js" */
import {adminActions} from "../admin/actions.js";
import {howToFlash} from "../admin/add.js";
import {change, nodePath} from "../api.js";
import {button, card, element, field, keptList, setAge, setText} from "../elements.js";
import {explainedChange} from "../problem.js";
import {may} from "../state/session.js";
import {toneOf} from "../words.js";

/** @param {string} nodeId @param {() => void} refresh */
function makeNote(nodeId, refresh) {
  const text = element("p"), input = element("input", {autocomplete: "off"});
  const problem = element("p", {className: "notice bad", role: "alert"});
  const edit = button("", () => setEditing(true), "small"), shown = element("div", "actions", text, edit);
  const form = element("form", {className: "stack", hidden: true},
    element("div", "actions", field("Note", input), element("button", "primary", "Save"), button("Cancel", () => setEditing(false))),
    problem);
  edit.hidden = !may("operate");

  /** @param {boolean} isEditing */
  function setEditing(isEditing) {
    form.hidden = !isEditing;
    shown.hidden = isEditing;
    input.value = text.textContent ?? "";
    setText(problem, "");
    (isEditing ? input : edit).focus();
  }

  /** @param {string} note */
  function show(note) {
    setText(text, note);
    setText(edit, note ? "Edit the note" : "Add a note");
    text.hidden = !note;
    root.hidden = !note && edit.hidden;
  }

  form.addEventListener("keydown", (event) => event.key === "Escape" && setEditing(false));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      show((await change("PUT", `${nodePath(nodeId)}/note`, {note: input.value})).note);
      setEditing(false);
      refresh();
    } catch (error) {
      setText(problem, explainedChange(error));
    }
  });
  const root = element("div", "node-note", shown, form);
  return {root, show};
}

/** The gateway words it for a terminal: as part of a line, with commands in backticks. @param {string} warning */
function makeWarning(warning) {
  const parts = `${warning.charAt(0).toUpperCase()}${warning.slice(1)}.`.split("`");
  return {root: element("li", "notice bad", ...parts.map((part, index) => index % 2 ? element("code", "", part) : part)), show() {}};
}

/** @param {NodeStatus} status */
const makeFlashing = ({name, one_way}) => ({root: card("Not heard yet", ...howToFlash(name, one_way)), show() {}});

/** @param {FullNode} first @param {() => void} refresh */
export function makeHeading(first, refresh) {
  const name = element("h1"), state = element("span"), age = element("time"), heard = element("span", "quiet", "Heard ", age);
  const note = makeNote(first.node_id, refresh), warnings = element("ul", {className: "plain stack", ariaLabel: "Warnings"});
  const showWarnings = keptList(warnings, (/** @type {string} */ warning) => warning, makeWarning);
  const attention = element("p", "notice warn"), flashing = element("div");
  const showFlashing = keptList(flashing, (/** @type {NodeStatus} */ status) => `${status.one_way} ${status.name}`, makeFlashing);
  return {
    root: element("header", "stack node-heading",
      element("div", "title", element("div", "actions", name, state, heard), adminActions(first)), note.root, attention, warnings, flashing),

    /** @param {FullNode} node @param {NodeStatus} status */
    show(node, status) {
      setText(name, node.name);
      setText(state, status.state);
      state.className = `badge ${toneOf(status.state)}`;
      setAge(age, status.last_heard);
      heard.hidden = !status.last_heard;
      note.show(node.note);
      showWarnings(status.warnings);
      warnings.hidden = !status.warnings.length;
      const reasons = status.attention.filter((phrase) => phrase !== status.state);
      setText(attention, reasons.length ? `Needs attention: ${reasons.join(", ")}.` : "");
      flashing.hidden = Boolean(status.last_heard) || !may("admin");
      showFlashing(flashing.hidden ? [] : [status]);
    },
  };
}
