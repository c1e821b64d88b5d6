// The control that fits each kind of channel. What the user has touched is left alone until it has been sent.
/** @import {Channel} from "../types.js" */
/** @import {Sender} from "./sender.js" */
import {button, element, setText} from "../elements.js";
import {BOOLEAN, CHOICE, TEXT} from "./kinds.js";

/** @typedef {{root: HTMLElement, show: (setting: unknown) => void}} Widget */

const MOST_SLIDER_STEPS = 10_000;

/** A command's values are kept as they were written, in any of the gateway's spellings. @param {unknown} value */
const isOn = (value) => /^(1|true|on|yes|high)$/i.test(String(value).trim());

/** @param {Channel} channel @param {Sender} sender @returns {Widget} */
function makeToggle({name}, sender) {
  let on = false, isKnown = false;
  const send = (/** @type {boolean} */ value) => {
    if (!sender.isWaiting || isOn(sender.awaited) !== value) sender.send({values: {[name]: value}});
  };
  const toggle = element("button", {type: "button", className: "switch", role: "switch", ariaLabel: name, onclick: () => send(!on)});
  const word = element("span", "quiet"), other = button("", () => {
    send(on);
    toggle.focus();
  }, "small");

  // The switch moves only once the node has obeyed. Until it is known to stand somewhere, it can ask for one state only.
  function draw() {
    toggle.ariaChecked = `${on}`;
    toggle.ariaDisabled = `${sender.isBusy}`;
    toggle.classList.toggle("between", !isKnown || sender.isBusy || sender.isWaiting);
    setText(word, isKnown ? (on ? "on" : "off") : "not known");
    setText(other, `Turn ${on ? "on" : "off"}`);
    other.hidden = sender.isBusy || (isKnown && !sender.isWaiting);
  }

  sender.onChange = draw;
  return {
    root: element("div", "actions", element("span", "control-name", name), other, word, toggle),
    show(setting) {
      isKnown = setting !== null;
      on = isOn(setting);
      draw();
    },
  };
}

/**
 * Nothing is sent before Send or Enter, since arrow keys change a number or a choice at every press.
 * @param {Channel} channel @param {Sender} sender @param {HTMLInputElement | HTMLSelectElement} input
 * @param {{missing?: string, hint?: string, slider?: HTMLInputElement}} extras `missing` refuses an empty value.
 * @returns {Widget}
 */
function makeForm({name, unit}, sender, input, {missing, hint = "", slider}) {
  let isEdited = false, isSent = false;
  const send = element("button", {ariaLabel: `Send ${name}`}, "Send");
  input.ariaLabel = name;
  const root = element("form", {noValidate: true},
    element("div", "title", element("span", "control-name", name), element("span", "control-hint", hint)),
    element("div", "entry", ...(slider ? [slider] : []), input, ...(unit ? [element("span", "unit", unit)] : []), send));
  root.addEventListener("input", ({target}) => {
    if (slider && target === slider) input.value = slider.value;
    else if (slider && input.value) slider.value = input.value;
    isEdited = true;
    isSent = false;
    sender.clearEnded();
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    isSent = !sender.isBusy;
    // A number goes as it was typed. The gateway checks it exactly, and says what it takes.
    if (missing && !input.value) sender.refuse(missing);
    else sender.send({values: {[name]: input.value}});
  });
  sender.onChange = () => {
    send.ariaDisabled = `${sender.isBusy}`;
  };
  return {
    root,
    show(setting) {
      if (isSent && sender.isDone) isEdited = false;
      if (isEdited || document.activeElement === input) return;
      const text = setting === null ? "" : String(setting);
      const options = input instanceof HTMLSelectElement && input.options;
      const meant = options && ![...options].some(({value}) => value === text)
        ? [...options].find(({value}) => value.toLowerCase() === text.trim().toLowerCase())?.value ?? "" : text;
      if (input.value !== meant) input.value = meant;
      if (slider) slider.value = text || slider.min;
    },
  };
}

/** @param {Channel} channel @param {Sender} sender */
function makeNumber(channel, sender) {
  const {name, minimum, maximum, exponent} = channel;
  const [min, max, step] = [minimum, maximum, 1].map((integer) => `${Number(`${integer}e${exponent}`)}`);
  const limits = minimum === maximum ? {step} : {min, max, step};
  const hasSlider = minimum !== maximum && maximum - minimum <= MOST_SLIDER_STEPS;
  return makeForm(channel, sender, element("input", {type: "number", ...limits}), {
    missing: `“${name}” takes a number.`,
    hint: [minimum === maximum ? "" : `${min} to ${max}`, exponent ? `steps of ${step}` : ""].filter(Boolean).join(", "),
    // The keyboard has the number's own arrows.
    slider: hasSlider ? element("input", {type: "range", tabIndex: -1, ariaHidden: "true", ...limits}) : undefined,
  });
}

/** @param {Channel} channel @param {Sender} sender @returns {Widget} */
export function makeWidget(channel, sender) {
  if (channel.kind === BOOLEAN) return makeToggle(channel, sender);
  if (channel.kind === TEXT) return makeForm(channel, sender, element("input", {autocomplete: "off"}), {});
  if (channel.kind !== CHOICE) return makeNumber(channel, sender);
  const select = element("select", "", ...channel.options.map((option) => new Option(option, option)));
  return makeForm(channel, sender, select, {missing: "Choose an option first."});
}
