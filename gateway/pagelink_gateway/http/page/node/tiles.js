// The last values, a tile for each channel.
/** @import {NodeStatus, Reading} from "../types.js" */
/** @import {LastValues} from "./last-values.js" */
/** @import {FullNode} from "./types.js" */
import {card, element, keptList, setAge, setText} from "../elements.js";
import {spelled} from "../words.js";

const LONG_TEXT = 10;

/** @param {[string, Reading]} first */
function makeTile([name]) {
  const value = element("dd", "tile-value"), age = element("time");
  return {
    root: element("div", "", element("dt", "", name), value, element("dd", "tile-age", age)),
    /** @param {[string, Reading]} item */
    show([, reading]) {
      const text = spelled(reading, name);
      setText(value, text);
      value.classList.toggle("long", text.length > LONG_TEXT);
      value.classList.toggle("quiet", reading.values[name] === null);
      setAge(age, reading.time);
    },
  };
}

export function makeTiles() {
  const list = element("dl", "tiles"), undecoded = element("p", "notice warn"), none = element("p", "quiet", "No reading has come yet.");
  const showTiles = keptList(list, (/** @type {[string, Reading]} */ [name]) => name, makeTile);
  return {
    root: card("Last values", undecoded, none, list),
    /** @param {FullNode} node @param {NodeStatus} status @param {LastValues} last */
    show(node, {last_reading: latest}, last) {
      const described = [...node.channels, ...node.fields].map(({name}) => name);
      const tiles = [...new Set([...described, ...Object.keys(latest?.values ?? {})])].flatMap((name) => {
        const reading = last.readings.get(name);
        return reading ? [/** @type {[string, Reading]} */ ([name, reading])] : [];
      });
      showTiles(tiles);
      list.hidden = !tiles.length;
      none.hidden = Boolean(latest);
      setText(undecoded, latest?.problem ? `The last reading is undecoded: ${latest.problem}` : "");
    },
  };
}
