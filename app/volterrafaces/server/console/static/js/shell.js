// What stands around every page: the collection picker, the navigation and signing out.

import { canList, knownNames, refreshNames } from "./directory.js";
import { nameInput } from "./parts/collection-name.js";
import { go, link } from "./routes.js";
import { ownsService, session, signOut } from "./session.js";
import { button } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { createCollection } from "./views/collections.js";

const RENEWAL_MS = 10_000;
// How many pages a phone's bar has room for, beside "More".
const IN_THE_BAR = 4;

export const skipLink = (main) => h("button.skip", { onclick: () => main.focus() }, "Skip to the page");

/** A list of the collections, which keeps up with those that others create and delete. */
function collectionList(attributes, name, signal) {
  let shown;
  function show(names) {
    if (shown === names.join()) return;
    shown = names.join();
    const absent = !names.includes(name) && h("option", { disabled: true, selected: true }, name ?? "None");
    fill(
      list,
      absent,
      names.map((each) => h("option", { selected: each === name }, each)),
    );
  }
  // A list that cannot be renewed is still of use.
  const renew = () => document.hidden || refreshNames().then(show, () => {});
  const list = h("select", { ...attributes, onpointerenter: renew, onfocus: renew });
  const timer = setInterval(renew, RENEWAL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  show(knownNames());
  renew();
  return list;
}

function picker({ name, page, signal }) {
  const onchange = ({ target }) => target.value.trim() && go(link(target.value.trim(), page.id));
  const attributes = { id: "collection", onchange };
  const control = canList()
    ? collectionList(attributes, name, signal)
    : nameInput({ ...attributes, value: name });
  const add = ownsService() && button("New collection", createCollection, { icon: "plus", iconOnly: true });
  return h("div.picker", h("label", { for: "collection" }, "Collection"), h("div.row.tight", control, add));
}

function navigation({ pages, page, to }) {
  const entry = ({ id, title }, index) =>
    h(
      "a",
      { href: to(id), "aria-current": id === page.id && "page", class: index >= IN_THE_BAR && "extra" },
      icon(id),
      h("span", title),
    );
  const onclick = () => (more.ariaExpanded = String(more.ariaExpanded !== "true"));
  const more = h("button.more", { "aria-expanded": "false", onclick }, icon("more"), h("span", "More"));
  return h("nav", { "aria-label": "Pages" }, pages.map(entry), pages.length > IN_THE_BAR && more);
}

export function sidebar(state) {
  return h(
    "header.sidebar",
    h("div.brand", h("img", { src: "static/icon.svg", alt: "" }), h("span", "Volterrafaces")),
    picker(state),
    navigation(state),
    h(
      "div.foot",
      h("a", { href: "docs", target: "_blank" }, icon("code"), h("span", "API reference")),
      h(
        "button",
        { onclick: () => signOut() },
        icon("leave"),
        h("span", "Sign out"),
        h("small", session.me.role),
      ),
    ),
  );
}
