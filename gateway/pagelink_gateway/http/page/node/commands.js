// A node's commands as the store has them, whoever sent them.
/** @import {FullCommand} from "./types.js" */
import {get, nodePath} from "../api.js";
import {button, card, element, keptList, setAge, setText} from "../elements.js";
import {moment} from "../words.js";

const FIRST_SHOWN = 10, MORE_SHOWN = 40, MOST_SHOWN = 490;
const TONES = new Map([["done", "good"], ["failed", "bad"], ["expired", "bad"], ["unknown", "warn"]]);

/** @param {FullCommand} command */
export const isWaiting = ({state}) => state === "queued" || state === "sent";

/** @param {FullCommand} command */
export const toneOfCommand = ({state}) => TONES.get(state) ?? "waiting";

/** Such as "led = on, level = 40". @param {Record<string, unknown>} values */
export function spelledValues(values) {
  const spell = (/** @type {unknown} */ value) =>
    typeof value === "boolean" ? (value ? "on" : "off") : typeof value === "string" && value ? value : JSON.stringify(value);
  return Object.entries(values).map(([name, value]) => `${name} = ${spell(value)}`).join(", ");
}

/** @param {FullCommand} command */
function remark({state, expires, detail}) {
  if (state === "queued") return `The node has until ${moment(expires)} to collect it.`;
  if (state === "sent") return "It was sent, and the node has not answered yet.";
  return state === "unknown" ? `It may or may not have run${detail && `: ${detail}`}` : detail;
}

function makeRow() {
  const asked = element("span", "asked"), state = element("span"), age = element("time"), sender = element("span"), why = element("p");
  return {
    root: element("li", "", asked, state, element("p", "", age, sender), why),
    /** @param {FullCommand} command */
    show(command) {
      setText(asked, spelledValues(command.values));
      setText(state, isWaiting(command) ? "waiting" : command.state);
      state.className = `badge ${toneOfCommand(command)}`;
      setAge(age, command.created);
      setText(sender, command.sent_by ? `, by ${command.sent_by}` : "");
      setText(why, remark(command));
    },
  };
}

/** @param {string} nodeId @param {() => void} refresh */
export function makeCommandList(nodeId, refresh) {
  let wanted = FIRST_SHOWN;
  const list = element("ol", {className: "plain commands", tabIndex: 0, ariaLabel: "Waiting commands first, then the newest"});
  const none = element("p", "quiet", "None has been sent."), showRows = keptList(list, (/** @type {FullCommand} */ {id}) => id, makeRow);
  const more = button("Show older commands", () => {
    wanted = Math.min(MOST_SHOWN, wanted + MORE_SHOWN);
    list.focus();
    refresh();
  }, "small");
  return {
    root: card("Commands", none, list, more),
    /** One more than is shown, to know whether there are older ones.
     * @param {AbortSignal} signal @returns {Promise<FullCommand[]>} */
    load: (signal) => get(`${nodePath(nodeId)}/commands`, {query: {limit: wanted + 1}, signal}),
    /** @param {FullCommand[]} commands */
    show(commands) {
      const ended = commands.filter((command) => !isWaiting(command));
      showRows([...commands.filter(isWaiting), ...ended.slice(0, wanted)]);
      list.hidden = !commands.length;
      none.hidden = !list.hidden;
      more.hidden = ended.length <= wanted || wanted === MOST_SHOWN;
    },
  };
}
