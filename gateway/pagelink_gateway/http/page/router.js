// The page's place, as #/nodes/5f3a9c01?range=1h. It is in the fragment, so any proxy's prefix will do.

/** The list of nodes as it was last shown, with its search, order and page. */
export const lastList = {link: "#/"};

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a percent sign that someone typed
  }
}

export function place() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, ...rest] = path.split("/");
  return {
    path,
    section: section || "nodes",
    subject: decoded(rest.join("/")),
    parameters: new URLSearchParams(query.join("?")),
  };
}

/** @param {string} path @param {Record<string, string | number | null>} parameters Empty ones are left out. */
export function linkTo(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  return `#/${path}${given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}` : ""}`;
}

/** @param {string} nameOrId */
export const nodeLink = (nameOrId) => linkTo(`nodes/${encodeURIComponent(nameOrId)}`);

/** Notes the open view's state in the URL, without opening it anew.
 * @param {Record<string, string | number | null>} parameters */
export function setParameters(parameters) {
  history.replaceState(null, "", linkTo(place().path, parameters));
}

/** @param {string} subject */
export function setTitle(subject) {
  document.title = subject ? `${subject} · pagelink` : "pagelink";
}
