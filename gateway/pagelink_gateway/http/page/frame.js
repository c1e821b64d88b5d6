// What stands around every view: who is signed in, and whether what is shown is fresh.
import {byId, setText} from "./elements.js";
import {connection, connectionChanges} from "./state/pushes.js";
import {may, session, sessionChanges, signOut} from "./state/session.js";
import {moment} from "./words.js";

const BADGES = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  lost: ["No connection", "bad"],
  "store failing": ["Store failing", "bad"],
};

function showConnection() {
  const {state, problem, cause, lastGood} = connection,
    [label, tone] = BADGES[state];
  const since = lastGood ? `What you see is from ${moment(lastGood)}.` : "What you see may be out of date.";
  setText(byId("connection"), label);
  byId("connection").className = `badge ${tone}`;
  setText(byId("problem-alert"), problem && `${problem} ${since} The page keeps trying.`);
  setText(byId("problem-cause"), cause);
  // A tab that comes back into sight is stale too, until its first push.
  byId("view").classList.toggle("stale", state !== "live");
}

function showSession() {
  byId("account").hidden = byId("sections").hidden = !session.who;
  byId("access-link").hidden = !may("admin");
  setText(byId("who"), session.who?.name ?? "");
  setText(byId("role"), session.who?.role ?? "");
  byId("toasts").replaceChildren();
}

connectionChanges.subscribe(showConnection);
sessionChanges.subscribe(showSession);
byId("sign-out").addEventListener("click", () => {
  history.replaceState(null, "", "#/"); // The URL may hold a node's name or a search.
  signOut();
});
byId("skip").addEventListener("click", () => byId("view").focus());
