// Asking for a token, and asking the gateway whose it is.
import {get} from "./api.js";
import {byId, setText} from "./elements.js";
import {explained, Problem} from "./problem.js";
import {REVOKED, session, signIn, signOut, storedToken} from "./state/session.js";

const RETRY_MS = 2_000,
  LONGEST_TOKEN = 4096;
const input = /** @type {HTMLInputElement} */ (byId("token"));

/** Drops what a chat, a terminal or a header puts around a token. @param {string} pasted */
function tokenIn(pasted) {
  const token = pasted
    .replace(/\p{Cf}/gu, "")
    .trim()
    .replace(/^Bearer\s+/i, "");
  const odd = token.match(/[^!-~]/u)?.[0];
  if (!token) throw new Problem("Paste your token first.");
  if (odd) throw new Problem(`A token has no ${odd.trim() ? `“${odd}”` : "space"} in it. Copy it again, by itself.`);
  if (token.length > LONGEST_TOKEN) throw new Problem("That is too long for a token. Copy it again, by itself.");
  return token;
}

/** @param {string} problem */
function ask(problem) {
  setText(byId("sign-in-problem"), problem);
  byId("loading").hidden = true;
  if (!byId("sign-in").hidden) return;
  byId("sign-in").hidden = false;
  input.focus();
}

/** @param {string} token */
async function tryToken(token) {
  const who = await get("whoami", {token});
  if (!session.who) signIn(token, who);
}

/** @param {unknown} error */
const isRefusal = (error) => error instanceof Problem && error.status === 401;

/** Signs in with the token from before a reload, as soon as the gateway answers. */
export async function resume() {
  if (session.who) return;
  if (!storedToken()) return ask("");
  try {
    await tryToken(storedToken());
  } catch (error) {
    if (session.who) return;
    if (isRefusal(error)) return signOut(REVOKED);
    ask(`${explained(error)} The page keeps trying.`);
    setTimeout(resume, RETRY_MS);
  }
}

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("sign-in-problem").textContent = "";
  try {
    await tryToken(tokenIn(input.value));
  } catch (error) {
    ask(
      isRefusal(error) ? "The gateway does not know this token. It may be incomplete, or revoked." : explained(error),
    );
    input.focus();
    input.select();
  }
});

/** @param {string} reason Why the user was signed out. */
export function askIfSignedOut(reason) {
  input.value = "";
  byId("sign-in").hidden = byId("loading").hidden = true;
  if (!session.who) ask(reason);
}
