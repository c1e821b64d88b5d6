// A node's name, state, note and warnings.
/** @import {NodeStatus} from "../types.js" */
/** @import {FullNode} from "./types.js" */
import {adminActions} from "../admin/actions.js";
import {change, nodePath} from "../api.js";
import {button, element, field, phraseList, setAge, setText} from "../elements.js";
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

/** @param {FullNode} first @param {() => void} refresh */
export function makeHeading(first, refresh) {
  const name = element("h1"), state = element("span"), age = element("time"), heard = element("span", "quiet", "Heard ", age);
  const note = makeNote(first.node_id, refresh), warnings = element("ul", {className: "plain stack", ariaLabel: "Warnings"});
  const showWarnings = phraseList(warnings, "notice bad");
  return {
    root: element("header", "stack node-heading",
      element("div", "title", element("div", "actions", name, state, heard), adminActions(first)), note.root, warnings),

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
    },
  };
}
