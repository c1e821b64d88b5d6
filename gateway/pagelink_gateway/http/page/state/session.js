// Who is signed in. The token is kept for this tab alone, until it is closed.
/** @import {Role, Who} from "../types.js" */
import {Topic} from "./topic.js";

const ROLES = ["read", "operate", "admin"];
export const REVOKED = "The gateway no longer accepts your token. It may have been revoked.";
// Gateways behind one proxy share an origin, and must not be sent each other's tokens.
const STORED_AS = `pagelink token ${location.pathname}`;

/** @type {{token: string, who: Who | null}} */
export const session = {token: "", who: null};

/** Tells of each sign-in and sign-out, with the reason for one that the user did not ask for.
 * @type {Topic<string>} */
export const sessionChanges = new Topic();

/** @param {Role} role */
export const may = (role) => ROLES.indexOf(session.who?.role ?? "") >= ROLES.indexOf(role);

/** @param {(storage: Storage) => string | null | void} use */
function withStorage(use) {
  try {
    return use(sessionStorage) ?? "";
  } catch {
    return ""; // A browser that blocks site data asks for the token after each reload.
  }
}

export const storedToken = () => withStorage((storage) => storage.getItem(STORED_AS));

/** @param {string} token @param {Who} who */
export function signIn(token, who) {
  withStorage((storage) => storage.setItem(STORED_AS, token));
  Object.assign(session, {token, who});
  sessionChanges.publish("");
}

export function signOut(reason = "") {
  withStorage((storage) => storage.removeItem(STORED_AS));
  Object.assign(session, {token: "", who: null});
  sessionChanges.publish(reason);
}
