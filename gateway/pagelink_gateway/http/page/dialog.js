// Modal dialogs. The browser keeps the focus inside one, closes it on Escape, and gives the focus back.
import {button, byId, element} from "./elements.js";
import {explainedChange} from "./problem.js";

/** @param {string} title @param {HTMLElement} content */
function open(title, content) {
  const dialog = element("dialog", {ariaLabel: title}, content);
  content.prepend(element("h2", "", title));
  dialog.addEventListener("close", () => {
    dialog.remove();
    // The button that opened it may have gone, as with its node.
    if (document.activeElement === document.body) byId("view").focus({preventScroll: true});
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {(Node | string)[]} content */
export function tell(title, ...content) {
  const dialog = open(
    title,
    element(
      "div",
      "stack",
      ...content,
      element(
        "div",
        "actions",
        button("Close", () => dialog.close()),
      ),
    ),
  );
  return dialog;
}

/**
 * Does `act` once the user agrees. If that fails, the dialog stays open with the reason and all that was typed.
 * @template Result
 * @param {object} question
 * @param {string} question.title
 * @param {(Node | string)[]} question.content
 * @param {string} question.verb On the button that agrees.
 * @param {boolean} [question.isDangerous]
 * @param {() => Promise<Result>} question.act
 * @param {(result: Result) => void} question.done Not called if the user has left the view meanwhile.
 */
export function ask({title, content, verb, isDangerous = false, act, done}) {
  const problem = element("p", {className: "notice bad", role: "alert"}),
    view = byId("view").firstChild;
  const agree = element("button", {type: "submit", className: isDangerous ? "primary danger" : "primary"}, verb);
  const cancel = button("Cancel", () => dialog.close());
  const form = element(
    "form",
    {className: "stack", noValidate: true},
    ...content,
    problem,
    element("div", "actions", cancel, agree),
  );
  const dialog = open(title, form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (agree.ariaDisabled) return;
    // What has been sent cannot be called back. A disabled button would lose the focus.
    agree.ariaDisabled = "true";
    cancel.textContent = "Close";
    problem.textContent = "";
    try {
      const result = await act();
      dialog.close();
      if (view?.isConnected) done(result);
    } catch (error) {
      problem.textContent = explainedChange(error);
      if (!dialog.open && view?.isConnected) tell(title, problem);
    }
    agree.ariaDisabled = null;
    cancel.textContent = "Cancel";
  });
}
