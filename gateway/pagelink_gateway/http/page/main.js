// Opens the view that the URL names, for as long as someone is signed in.
/** @import {View} from "./types.js" */
import "./frame.js";
import {showAccess} from "./admin/access.js";
import {byId, element} from "./elements.js";
import {showFleet} from "./fleet/view.js";
import {showGateway} from "./gateway/view.js";
import {showNode} from "./node/view.js";
import {lastList, place, setTitle} from "./router.js";
import {askIfSignedOut, resume} from "./sign-in.js";
import {session, sessionChanges} from "./state/session.js";
import {showUpdates} from "./updates/view.js";

/** By the first part of the path. @type {Map<string, View>} */
const VIEWS = new Map([
  ["nodes", showFleet],
  ["updates", showUpdates],
  ["gateway", showGateway],
  ["access", showAccess],
]);

let closeView = () => {};

/** @type {View} */
function showNothing(container) {
  container.append(element("h1", "", "There is no such page"), element("a", {href: "#/"}, "Go to the nodes"));
  return () => {};
}

function openView() {
  closeView();
  closeView = () => {};
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  // Each view gets a container of its own, so a late reply can only reach one that is no longer shown.
  const container = element("div", "view"),
    {section, subject} = place();
  byId("view").replaceChildren(container);
  byId("view").hidden = !session.who;
  setTitle("");
  if (!session.who) return;
  byId("view").focus({preventScroll: true});
  scrollTo(0, 0);
  for (const link of byId("sections").querySelectorAll("a"))
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  closeView = (section === "nodes" && subject ? showNode : (VIEWS.get(section) ?? showNothing))(container, subject);
}

sessionChanges.subscribe((reason) => {
  lastList.link = "#/";
  openView(); // first, since an open dialog would keep the focus from the token's field
  askIfSignedOut(reason);
});
addEventListener("hashchange", openView);
resume();
