// A list that holds one page at a time, so that its cost does not grow with the gallery.

import { isAbort } from "../api.js";
import { fill, h } from "./dom.js";
import { failure, loading } from "./states.js";

/**
 * `load(cursor)` gives a page of the API, `show(items)` its content, and `none()` the empty state.
 * `cursors` is the way to the page on show: a caller that keeps it can come back there.
 */
export function pager({ load, show, none, cursors = [] }) {
  const content = h("div", { tabindex: -1 }, loading());
  const position = h("span.muted");
  const previous = h(
    "button.button",
    { type: "button", onclick: () => turn(() => cursors.pop()) },
    "Previous",
  );
  const next = h(
    "button.button",
    { type: "button", onclick: () => turn(() => cursors.push(following)) },
    "Next",
  );
  const controls = h("div.row.paging", { hidden: true }, previous, position, next);
  let following = null;
  let latest = 0;

  async function reload() {
    const attempt = ++latest;
    content.ariaBusy = "true";
    const page = await load(cursors.at(-1)).catch((error) => ({ error }));
    if (attempt !== latest || (page.error && isAbort(page.error))) return;
    content.ariaBusy = null;
    if (page.error) return fill(content, failure(page.error, reload));
    if (!page.items.length && cursors.pop()) return reload();
    const hadFocus = content.contains(document.activeElement);
    fill(content, page.items.length ? show(page.items) : none());
    if (hadFocus) content.focus({ preventScroll: true });
    following = page.next_cursor;
    previous.disabled = !cursors.length;
    next.disabled = !following;
    controls.hidden = previous.disabled && next.disabled;
    fill(position, `Page ${cursors.length + 1}`);
  }

  async function turn(move) {
    if (content.ariaBusy) return;
    move();
    await reload();
    content.focus({ preventScroll: true });
    content.scrollIntoView({ block: "nearest" });
  }

  function restart() {
    cursors.length = 0;
    return reload();
  }

  reload();
  return { element: h("div", content, controls), reload, restart };
}

export function searchBox(onsearch, attributes) {
  let timer;
  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => onsearch(target.value.trim()), 200);
  };
  const label = "Search by name";
  return h("input", {
    type: "search",
    maxlength: 255,
    placeholder: label,
    "aria-label": label,
    oninput,
    ...attributes,
  });
}
