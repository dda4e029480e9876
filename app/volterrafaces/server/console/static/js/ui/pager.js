// A list that holds one page at a time, so that its cost does not grow with the gallery.

import { isAbort } from "../errors.js";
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
  let [following, shown, latest, settled] = [null, null, 0, 0];

  function draw(page) {
    const focused = content.contains(document.activeElement) && document.activeElement;
    fill(content, page.items.length ? show(page.items) : none());
    if (focused) (focused.isConnected ? focused : content).focus({ preventScroll: true });
    following = page.next_cursor;
    previous.disabled = !cursors.length;
    next.disabled = !following;
    controls.hidden = previous.disabled && next.disabled;
    fill(position, `Page ${cursors.length + 1}`);
  }

  async function fetchPage(quietly) {
    const attempt = ++latest;
    if (!quietly) content.ariaBusy = "true";
    const page = await load(cursors.at(-1)).catch((error) => ({ error }));
    if (attempt !== latest || (page.error && isAbort(page.error))) return;
    settled = attempt;
    content.ariaBusy = null;
    if (quietly && (page.error || JSON.stringify(page) === shown)) return;
    shown = JSON.stringify(page);
    if (page.error) fill(content, failure(page.error, reload));
    else if (!page.items.length && cursors.pop()) await reload();
    else draw(page);
  }

  const reload = () => fetchPage(false);
  /** Draws the page again only if it has changed. */
  const renew = () => settled === latest && fetchPage(true);

  async function turn(move) {
    if (content.ariaBusy) return;
    move();
    await reload();
    content.focus({ preventScroll: true });
    (content.closest("dialog, section") ?? document.body).scrollIntoView();
  }

  function restart() {
    cursors.length = 0;
    return reload();
  }

  reload();
  return { element: h("div", content, controls), reload, renew, restart };
}

/** A `show` that keeps the elements of items that have not changed, with their pictures and their state. */
export function listOf(selector, render) {
  let kept = new Map();
  return (items) => {
    const keys = items.map((item) => JSON.stringify(item));
    kept = new Map(keys.map((key, index) => [key, kept.get(key) ?? render(items[index])]));
    return h(selector, [...kept.values()]);
  };
}

/** Calls `onsearch(text, entered)` when the typing pauses, and at once on Enter, which never submits a form. */
export function searchBox(onsearch, { label = "Search by name", value } = {}) {
  let timer;
  const search = (delay) => {
    clearTimeout(timer);
    timer = setTimeout(() => onsearch(input.value.trim(), !delay), delay);
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) search(0);
  };
  const input = h("input", {
    type: "search",
    maxlength: 255,
    autocomplete: "off",
    placeholder: label,
    "aria-label": label,
    value,
    oninput: () => search(200),
    onkeydown,
  });
  return input;
}
