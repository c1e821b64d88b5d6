// Saying that a view could not be refreshed.
import {element, setText} from "./elements.js";

/** While the connection is lost, the page's own banner says it all, and frame.css hides this. */
export function problemLine() {
  const root = element("p", {className: "notice bad refresh-problem", role: "alert"});
  /** @param {string} sentence Empty once all is well. */
  const show = (sentence) => setText(root, sentence && `${sentence} What you see here may be out of date.`);
  return {root, show};
}
