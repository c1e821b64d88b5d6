// Choosing the history's range: presets, dates, and steps from the range that is shown.
/** @import {Range, Span, Steering} from "./types.js" */
import {button, element, field, setText} from "../elements.js";
import {chosenSpan, PRESETS} from "./range.js";
import {fieldValue, stamp} from "./times.js";

/** @param {() => Span} shown @param {(range: Range) => void} choose */
function makeDates(shown, choose) {
  const [from, to] = [0, 1].map(() => element("input", {type: "datetime-local", step: "1", min: "1970-01-01T00:00", max: "2900-01-01T00:00"}));
  const problem = element("p", {className: "notice bad", role: "alert"});
  const form = element("form", {className: "history-dates", noValidate: true, hidden: true},
    field("From", from), field("To", to), element("button", "primary", "Show"), problem);
  const opener = button("Dates…", () => {
    form.hidden = !form.hidden;
    opener.ariaExpanded = `${!form.hidden}`;
    [from.value, to.value] = [fieldValue(shown().since), fieldValue(shown().until)];
    setText(problem, "");
  }, "small");
  opener.ariaExpanded = "false";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [since, until] = [from, to].map(({value}) => new Date(value).getTime() / 1000), span = chosenSpan(since, until);
    setText(problem, span ? "" : since >= until ? "“From” must be before “To”." : "Give two whole dates and times, from 1970 on.");
    if (span) choose(span);
  });
  return {opener, form};
}

/** @param {() => Span} shown @param {(range: Range) => void} choose @param {Steering} steering */
export function makeToolbar(shown, choose, steering) {
  const presets = PRESETS.map(([label, last]) => ({last, root: button(label, () => choose({last}), "small")}));
  /** @param {string} sign @param {string} label @param {() => void} act */
  const step = (sign, label, act) => Object.assign(button(sign, act, "small sign"), {ariaLabel: label, title: label});
  const later = step("›", "Later", () => steering.pan(0.5)), back = button("Back", () => steering.back(), "small");
  const dates = makeDates(shown, choose), words = element("span"), live = element("span", "badge good", "live");
  back.title = "Back to the range before the last zoom or move";
  return {
    root: element("div", "stack",
      element("div", "title",
        element("div", "actions",
          element("div", {className: "segments presets", role: "group", ariaLabel: "Range"}, ...presets.map(({root}) => root)), dates.opener),
        element("div", "actions",
          element("div", {className: "segments", role: "group", ariaLabel: "Zoom and move"},
            step("‹", "Earlier", () => steering.pan(-0.5)), step("−", "Zoom out", () => steering.zoom(2, null)),
            step("+", "Zoom in", () => steering.zoom(0.5, null)), later), back)),
      dates.form,
      element("p", "history-span", words, " ", live)),

    /** @param {Range | null} range @param {boolean} hasWayBack @param {string} remarks */
    show(range, hasWayBack, remarks) {
      const isLive = range !== null && "last" in range, {since, until} = shown();
      for (const {last, root} of presets) root.ariaPressed = `${isLive && range.last === last}`;
      later.ariaDisabled = `${isLive}`;
      back.ariaDisabled = `${!hasWayBack}`;
      live.hidden = !isLive;
      setText(words, range ? `${stamp(since)} to ${isLive ? "now" : stamp(until)}${remarks}` : "");
    },
  };
}
