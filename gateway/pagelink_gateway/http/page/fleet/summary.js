// The fleet in a few figures, and what is wrong with the gateway itself.
/** @import {Fleet} from "../types.js" */
import {element, keptList, setText} from "../elements.js";
import {counted, grouped} from "../words.js";

// A healthy outbox holds a few readings at any moment.
const LONG_BACKLOG = 100;

/** @type {[label: string, figure: (fleet: Fleet) => number, tone: string][]} */
const FIGURES = [
  ["All nodes", (fleet) => fleet.total, ""],
  ["Need attention", (fleet) => fleet.needing_attention, "warn"],
  ["Online", (fleet) => fleet.states.online, "good"],
  ["Offline", (fleet) => fleet.states.offline, "bad"],
  ["Never heard", (fleet) => fleet.states["never heard"], ""],
];

/** @param {Fleet} fleet @returns {[key: string, sentence: string][]} */
function troubles({gateways, unpublished}) {
  const down = gateways.flatMap((gateway) => gateway.links).filter((link) => !link.up);
  const backlogs = Object.entries(unpublished).filter(([, count]) => count > LONG_BACKLOG);
  /** @type {[string, string][]} */
  const found = backlogs.map(([name, count]) => [`outbox ${name}`, `${counted(count, "reading")} wait for ${name}.`]);
  if (down.length)
    found.unshift(["links", down.length > 1 ? `${down.length} links are down.` : `The link ${down[0].url} is down.`]);
  return found;
}

function troubleView() {
  const text = element("span");
  return {
    root: element("p", "notice warn", text, " ", element("a", {href: "#/gateway"}, "See the gateway")),
    show: (/** @type {[string, string]} */ [, sentence]) => setText(text, sentence),
  };
}

export function summary() {
  const figures = FIGURES.map(() => element("dd", "", "–")),
    notices = element("div", {className: "stack", hidden: true});
  const tiles = element(
    "dl",
    "figures",
    ...FIGURES.map(([label], index) => element("div", "", element("dt", "", label), figures[index])),
  );
  const showTroubles = keptList(notices, (/** @type {[string, string]} */ [key]) => key, troubleView);
  return {
    parts: [notices, tiles],
    show(/** @type {Fleet} */ fleet) {
      FIGURES.forEach(([, figure, tone], index) => {
        setText(figures[index], grouped(figure(fleet)));
        figures[index].className = figure(fleet) ? tone : "quiet";
      });
      showTroubles(troubles(fleet));
      notices.hidden = !notices.firstChild;
    },
  };
}
