// A command that no single control can send: several values at once, a whole protobuf message, or raw bytes.
/** @import {Sender} from "./sender.js" */
import {element, field} from "../elements.js";

/** @param {string} text @returns {Record<string, unknown> | undefined} */
function parsedObject(text) {
  try {
    // JavaScript would round a 64-bit integer. The gateway takes a number as text too.
    const exact = text.replace(/"(?:[^"\\]|\\.)*"|-?[\d.][\d.eE+-]*/g, (part) => /^-?\d{16,}$/.test(part) ? `"${part}"` : part);
    const parsed = JSON.parse(exact);
    return parsed?.constructor === Object ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Sender} sender */
export function makeWrittenCommand(sender) {
  const values = new Option("", "values"), form = element("select", "", values, new Option("Raw bytes, in hex", "raw"));
  const text = element("textarea", {rows: 3, spellcheck: false, autocapitalize: "off"}), send = element("button", "", "Send");
  const root = element("form", "stack", field("Written as", form), field("Command", text), element("div", "", send), sender.root);
  const hint = () => {
    text.placeholder = form.value === "raw" ? "01ff" : '{"name": 1, "other": true}';
  };
  hint();
  root.addEventListener("input", () => {
    hint();
    sender.clearEnded();
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    const raw = text.value.replace(/\s/g, ""), parsed = parsedObject(text.value);
    if (form.value === "values") {
      if (parsed) sender.send({values: parsed});
      else sender.refuse('Write a JSON object, such as {"name": 1}.');
    } else if (/^([0-9a-f]{2})+$/i.test(raw)) sender.send({raw});
    else sender.refuse("Write each byte as two hex digits, such as 01ff.");
  });
  sender.onChange = () => {
    send.ariaDisabled = `${sender.isBusy}`;
  };
  return {
    root,
    /** @param {string | null} commandType */
    show(commandType) {
      const label = `${commandType ?? "Values"}, in JSON`;
      if (values.text !== label) values.text = label;
    },
  };
}
