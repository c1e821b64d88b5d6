// The card with a node's history, as plots or as a table.
/** @import {NodeDetail} from "../types.js" */
/** @import {History, Plot, Series, Steering} from "./types.js" */
import {button, element, setText} from "../elements.js";
import {TEXT} from "../node/kinds.js";
import {place, setParameters} from "../router.js";
import {counted, folded} from "../words.js";
import {makeExports} from "./exports.js";
import {fromParameters, toParameters} from "./range.js";
import {keyOf} from "./rows.js";
import {makeTable} from "./table.js";
import {POINTS, Timeline} from "./timeline.js";
import {stepName, TIME_ZONE} from "./times.js";
import {makeToolbar} from "./toolbar.js";

const MANY_CHANNELS = 6;
const NO_LIBRARY = "The plots' library did not load, so reload the page. If that does not help, install pagelink again. The table works without it.";
const HELP = "Drag or pinch to zoom, and double-click to go back. In a plot that has the focus, the arrow keys read the points, "
  + "+ and − zoom, Shift with an arrow moves, and Backspace goes back.";

/** @param {Pick<Series, "name" | "unit" | "kind" | "options">} channel @returns {Series} */
const emptySeries = ({name, unit, kind, options}) => ({name, unit, kind, options, time: [], least: [], mean: [], most: [], count: []});

/** What the plots leave out. @param {History} data */
const omissions = ({partial, undated, undecoded, more_series}) => [
  partial && "Some readings are missing here until the gateway has summarised them.",
  undated && `Left out, since only a range of time is known: ${counted(undated, "reading")}.`,
  undecoded && `Left out as undecoded: ${counted(undecoded, "reading")}.`,
  more_series && "The node has had more channels than its history holds, so some are left out.",
].filter(Boolean).join(" ");

/** @param {NodeDetail} node @param {string | undefined} lastReadingTime */
export function makeHistory(node, lastReadingTime) {
  const {parameters} = place(), table = makeTable(), grid = element("div", "plots");
  const spoken = element("p", {className: "unseen", role: "status"}), problem = element("p", {className: "notice bad", role: "alert"});
  const help = element("p", {id: "plot-help", className: "history-help"}, HELP), nothing = element("p", "empty", "Loading…");
  const leftOut = element("p", "notice warn"), asked = fromParameters(parameters);
  const misspelt = element("p", "notice warn", ...(asked.problem ? [`${asked.problem} The usual range is shown.`] : []));
  const filter = element("input", {type: "search", placeholder: "Filter channels", ariaLabel: "Filter channels", hidden: true, oninput: render});
  const forms = [button("Plots", () => showAsTable(false), "small"), button("Table", () => showAsTable(true), "small")];
  /** Earlier firmware's series stay while zooming, lest the plot that has the focus vanish. @type {Map<string, Series>} */
  const earlier = new Map();
  /** @type {ReturnType<typeof import("./figures.js").makeFigures> | "loading" | "missing" | undefined} */
  let figures;
  let isTable = parameters.get("view") === "table", isChosen = Boolean(asked.range), isClosed = false;

  const timeline = new Timeline(node.node_id, asked.range ?? null, lastReadingTime ? Date.parse(lastReadingTime) / 1000 : null, render);
  /** @template {unknown[]} Given @param {(...given: Given) => void} move */
  const noted = (move) => (/** @type {Given} */ ...given) => {
    isChosen = true;
    table.rewind();
    move(...given);
    notePlace();
  };
  /** @type {Steering} */
  const steering = {
    point: (time) => typeof figures === "object" && figures.point(time),
    say: (text) => setText(spoken, text),
    hold: (isHeld) => timeline.hold(isHeld),
    preview: (span) => timeline.preview(span),
    go: noted((span) => timeline.go(span)),
    zoom: noted((factor, around) => timeline.zoom(factor, around)),
    pan: noted((share) => timeline.pan(share)),
    back: noted(() => timeline.back()),
  };
  const toolbar = makeToolbar(() => timeline.span, noted((range) => timeline.choose(range)), steering);
  const exports = makeExports(node.node_id, () => ({name: node.name, span: timeline.span, isLive: timeline.isLive, points: POINTS}));
  const root = element("section", {className: "card history", ariaLabel: "History"},
    element("div", "title", element("h2", "", "History"),
      element("div", "actions", filter, element("div", {className: "segments", role: "group", ariaLabel: "Show as"}, ...forms))),
    toolbar.root, misspelt, problem, leftOut, nothing, grid, table.root, spoken,
    element("div", "history-foot", exports, help));

  function notePlace() {
    setText(misspelt, "");
    setParameters({...(isChosen && timeline.range ? toParameters(timeline.range) : {}), view: isTable ? "table" : null});
  }

  /** @param {boolean} isWanted */
  function showAsTable(isWanted) {
    isTable = isWanted;
    notePlace();
    render();
  }

  /** The present firmware's channels in their order, with readings or without, and then any others. @returns {Plot[]} */
  function allPlots() {
    const {data, span} = timeline;
    if (!data) return [];
    const present = new Map([...node.channels, ...node.fields].filter(({kind}) => kind !== TEXT).map((each) => [keyOf(each), emptySeries(each)]));
    const given = new Map(data.series.map((series) => [keyOf(series), series]));
    if (!timeline.wayBack.length && !timeline.isLoading) earlier.clear();
    for (const [key, series] of given) if (!present.has(key)) earlier.set(key, emptySeries(series));
    return [...new Map([...present, ...earlier])]
      .map(([key, empty]) => ({...span, series: given.get(key) ?? empty, step: data.step_s, isEarlier: !present.has(key)}));
  }

  async function loadFigures() {
    figures = "loading";
    const module = await import("./figures.js").catch(() => null);
    figures = module ? module.makeFigures(grid, steering, help.id) : "missing";
    render();
  }

  function render() {
    if (isClosed) return;
    const {data, range, isLoading} = timeline, all = allPlots();
    filter.hidden = all.length <= MANY_CHANNELS && !filter.value && document.activeElement !== filter;
    const plots = all.filter(({series}) => folded(series.name).includes(folded(filter.value)));
    const grain = !data || isLoading ? "" : data.step_s ? `. Each point sums up ${stepName(data.step_s)}.` : ". Each point is one reading.";
    toolbar.show(range, timeline.wayBack.length > 0, `, in the time zone ${TIME_ZONE}${grain}`);
    for (const [index, form] of forms.entries()) form.ariaPressed = `${index === Number(isTable)}`;
    root.ariaBusy = `${isLoading}`;
    // What is on show is still true if only a refresh failed, and the frame tells of a gateway that does not answer.
    setText(problem, isLoading && timeline.problem ? `This range could not be fetched. ${timeline.problem}`
      : figures === "missing" && !isTable ? NO_LIBRARY : "");
    setText(leftOut, data ? omissions(data) : "");
    setText(nothing, !data ? "Loading…" : all.length ? "No channel has that in its name." : "There is nothing to plot yet.");
    nothing.hidden = plots.length > 0 || Boolean(problem.textContent);
    grid.hidden = help.hidden = isTable || !plots.length;
    grid.classList.toggle("many", plots.length > MANY_CHANNELS);
    table.root.hidden = !isTable || !plots.length;
    if (isTable) table.show(plots);
    else if (typeof figures === "object") figures.show(plots);
    else if (!figures && plots.length) loadFigures();
  }

  render();
  return {
    root,
    /** @param {NodeDetail} fresh */
    show(fresh) {
      const hasChanged = JSON.stringify([fresh.channels, fresh.fields]) !== JSON.stringify([node.channels, node.fields]);
      node = fresh;
      if (hasChanged) render();
    },
    close() {
      isClosed = true;
      timeline.stop();
      if (typeof figures === "object") figures.show([]);
    },
  };
}
