// The named tokens, and the latest of the audit log.
/** @import {AuditEntry, Token, View} from "../types.js" */
import {change, get} from "../api.js";
import {ask, tell} from "../dialog.js";
import {announce, button, card, copyable, element, field, setText} from "../elements.js";
import {problemLine} from "../problem-line.js";
import {setTitle} from "../router.js";
import {follow} from "../state/follow.js";
import {may, session} from "../state/session.js";
import {elementColumn, keptTable, textColumn} from "../table.js";
import {moment} from "../words.js";

const SHOWN_ENTRIES = 100,
  MAX_AGE_MS = 3_000;
const ROLES = Object.entries({read: "sees the nodes", operate: "also sends commands", admin: "may do everything"});

/** @param {() => void} refresh */
function addToken(refresh) {
  const name = element("input", {autocomplete: "off", spellcheck: false});
  const role = element("select", "", ...ROLES.map(([value, meaning]) => new Option(`${value}: ${meaning}`, value)));
  ask({
    title: "Make a token",
    content: [field("Name", name), field("Role", role)],
    verb: "Make it",
    act: () => change("POST", "tokens", {name: name.value, role: role.value}),
    done({token}) {
      refresh();
      tell(
        `The token ${name.value.trim()}`,
        element("p", "", "Copy it now. The gateway keeps only its hash, and cannot show it again."),
        copyable(token),
      );
    },
  });
}

/** @param {Token} token @param {() => void} refresh */
function revoke({name}, refresh) {
  const who =
    name === session.who?.name
      ? "You are signed in with it, and will be signed out."
      : "Whoever uses it is signed out at once.";
  ask({
    title: `Revoke the token ${name}?`,
    content: [element("p", "", who)],
    verb: "Revoke",
    isDangerous: true,
    act: () => change("DELETE", `tokens/${encodeURIComponent(name)}`),
    done() {
      refresh();
      announce(`Revoked the token ${name}.`);
    },
  });
}

/** @param {() => void} refresh */
const tokenTable = (refresh) =>
  keptTable(
    [
      textColumn("Name", (/** @type {Token} */ token) => token.name),
      textColumn("Role", (token) => token.role),
      textColumn("Made", (token) => moment(token.created)),
      textColumn("By", (token) => token.created_by),
      elementColumn("Action", "button", (made, token) => {
        Object.assign(made, {
          className: "small danger",
          ariaLabel: `Revoke ${token.name}`,
          onclick: () => revoke(token, refresh),
        });
        setText(made, "Revoke");
      }),
    ],
    (token) => token.name,
    "There is no named token yet.",
  );

const auditTable = () =>
  keptTable(
    [
      elementColumn("Time", "time", (time, /** @type {AuditEntry} */ entry) => setText(time, moment(entry.time))),
      textColumn("Who", (entry) => entry.actor),
      textColumn("Action", (entry) => entry.action),
      textColumn("Node", (entry) => entry.node ?? ""),
      textColumn("Detail", (entry) => entry.detail),
    ],
    (entry) => entry.position,
    "Nothing has been logged yet.",
  );

/** @type {View} */
export function showAccess(container) {
  setTitle("Access");
  container.append(element("h1", "", "Access"));
  if (!may("admin")) {
    container.append(element("p", "card empty", "This needs the role admin."));
    return () => {};
  }
  const refresh = () => following.refresh();
  const problem = problemLine(),
    tokens = tokenTable(refresh),
    log = auditTable();
  container.append(
    problem.root,
    card(
      "Tokens",
      tokens.root,
      element(
        "div",
        "title",
        element("p", "quiet", "The gateway's own token is an admin too, and is not listed."),
        button("Make a token", () => addToken(refresh), "primary"),
      ),
    ),
    card(
      "Audit log",
      element(
        "p",
        "quiet",
        `These are the latest ${SHOWN_ENTRIES} entries. `,
        element("code", "", "pagelink audit"),
        " searches them all.",
      ),
      log.root,
    ),
  );
  const following = follow({
    load: (signal) =>
      Promise.all([get("tokens", {signal}), get("audit", {query: {newest: true, limit: SHOWN_ENTRIES}, signal})]),
    concerns: () => false,
    maxAgeMs: MAX_AGE_MS,
    fail: problem.show,
    show([listed, entries]) {
      problem.show("");
      tokens.show(listed);
      log.show(entries.reverse());
    },
  });
  return following.stop;
}
