// Calls to the gateway, with the token that this tab was given.

export const session = {token: sessionStorage.getItem("token") ?? ""};

export class SignedOut extends Error {}

/** @param {string} path @param {object} [body] */
export async function api(path, body) {
  const response = await fetch(`api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: {Authorization: `Bearer ${session.token.replace(/[^!-~]/g, "?")}`},
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new (response.status === 401 ? SignedOut : Error)(reply.error);
  return reply;
}

/** @param {unknown} error */
export function explained(error) {
  if (error instanceof TypeError) return "The gateway does not answer.";
  return error instanceof Error ? error.message : String(error);
}
