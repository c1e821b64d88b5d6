// Requests to the gateway. Each has a time limit, and fails only with a Problem.
// Paths are relative, so that the page works under a proxy's prefix.
import {Problem, Unanswered} from "./problem.js";
import {guessClock} from "./state/clock.js";
import {REVOKED, session, signOut} from "./state/session.js";

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | boolean | null | undefined>} [query] Empty values are left out.
 * @property {unknown} [body]
 * @property {AbortSignal} [signal]
 * @property {number} [limitMs] For the whole request, its reply's body included.
 * @property {string} [token] In place of the session's.
 */

const READ_LIMIT_MS = 8_000,
  CHANGE_LIMIT_MS = 20_000,
  DOWNLOAD_LIMIT_MS = 600_000;
export const NOT_THE_GATEWAY = "Something other than the gateway answers at its address.";

/** @param {Response} response */
async function refusal(response) {
  const reply = await response.json().catch(() => null);
  if (typeof reply?.error === "string") return new Problem(reply.error, response.status, reply);
  if (response.status === 413) return new Problem("A proxy in front of the gateway refuses a request this large.", 413);
  return new Unanswered(`The gateway does not answer: a proxy in front of it reports error ${response.status}.`);
}

/**
 * Gives what `read` makes of a successful reply.
 * @template Result
 * @param {string} method @param {string} path Under /api/v1. @param {Options} options
 * @param {(response: Response) => Promise<Result>} read
 */
export async function exchange(method, path, {query = {}, body, signal, limitMs, token = session.token}, read) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const parameters = new URLSearchParams(given.map(([name, value]) => [name, `${value}`]));
  const request = new Request(`api/v1/${path}${given.length ? `?${parameters}` : ""}`, {
    method,
    headers: {Authorization: `Bearer ${token}`, ...(body === undefined ? {} : {"Content-Type": "application/json"})},
    body: JSON.stringify(body),
    // Otherwise Chromium holds a request back until another tab's request for that URL is answered.
    cache: "no-store",
    signal: AbortSignal.any([...(signal ? [signal] : []), ...(limitMs ? [AbortSignal.timeout(limitMs)] : [])]),
  });
  try {
    const response = await fetch(request);
    if (!response.ok) throw await refusal(response);
    guessClock(response.headers.get("Date"));
    return await read(response);
  } catch (error) {
    if (error instanceof SyntaxError) throw new Unanswered(NOT_THE_GATEWAY);
    if (!(error instanceof Problem)) throw new Unanswered("The gateway does not answer.");
    if (error.status === 401 && token === session.token) signOut(REVOKED);
    throw error;
  }
}

/** @param {Response} response @returns {Promise<any>} */
const json = async (response) => (response.status === 204 ? null : response.json());

/** @param {string} path @param {Options} options */
export const get = (path, options = {}) => exchange("GET", path, {limitMs: READ_LIMIT_MS, ...options}, json);

/** @param {"POST" | "PUT" | "DELETE"} method @param {string} path @param {unknown} [body] @param {Options} options */
export const change = (method, path, body, options = {}) =>
  exchange(method, path, {limitMs: CHANGE_LIMIT_MS, body, ...options}, json);

/** Saves a reply as a file. A plain link could not carry the token.
 * @param {string} path @param {string} fileName @param {Options} options */
export async function download(path, fileName, options = {}) {
  const file = await exchange("GET", path, {limitMs: DOWNLOAD_LIMIT_MS, ...options}, (response) => response.blob());
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), {href, download: fileName}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} nameOrId */
export const nodePath = (nameOrId) => `nodes/${encodeURIComponent(nameOrId)}`;
