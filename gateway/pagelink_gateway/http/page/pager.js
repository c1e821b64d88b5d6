// Moving through a long list, a page at a time.
import {button, element, setText} from "./elements.js";
import {grouped} from "./words.js";

/** @param {number} size Of a page. @param {(page: number) => void} turnTo The first is 1. */
export function pager(size, turnTo) {
  let page = 1,
    pages = 1;
  const number = element("input", {type: "number", min: "1", ariaLabel: "Page number"}),
    count = element("span");
  const range = element("span", "quiet");

  /** @param {number} wanted */
  function turn(wanted) {
    const reached = Math.min(pages, Math.max(1, Math.trunc(wanted) || page));
    number.value = `${reached}`;
    if (reached === page) return;
    page = reached;
    turnTo(page);
  }

  const previous = button("Previous", () => turn(page - 1), "small"),
    next = button("Next", () => turn(page + 1), "small");
  const controls = element("div", "actions", previous, element("span", "page-number", number, count), next);
  const root = element("nav", {className: "title pager", ariaLabel: "Pages", hidden: true}, range, controls);
  number.addEventListener("change", () => turn(number.valueAsNumber));
  return {
    root,
    /** @param {number} shownPage @param {number} items */
    show(shownPage, items) {
      if (shownPage !== page || number !== document.activeElement) number.value = `${shownPage}`;
      page = shownPage;
      pages = lastPage(items, size);
      root.hidden = pages === 1;
      // A disabled button would lose the focus.
      previous.ariaDisabled = `${page === 1}`;
      next.ariaDisabled = `${page === pages}`;
      setText(count, `of ${grouped(pages)}`);
      setText(
        range,
        `${grouped((page - 1) * size + 1)} to ${grouped(Math.min(items, page * size))} of ${grouped(items)}`,
      );
    },
  };
}

/** @param {number} items @param {number} size */
export const lastPage = (items, size) => Math.max(1, Math.ceil(items / size));
