// What stands around every page: the collection picker, the navigation and signing out.

import { go, link } from "./routes.js";
import { may, ownsService, session, signOut } from "./session.js";
import { button } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { createCollection, nameInput } from "./views/collections.js";

export const skipLink = (main) => h("button.skip", { onclick: () => main.focus() }, "Skip to the page");

function picker({ name, names, page }) {
  const attributes = { id: "collection", onchange: ({ target }) => go(link(target.value, page.id)) };
  // A key that may only identify cannot list the collections.
  const control =
    may("write") || session.me.collection
      ? h(
          "select",
          { ...attributes, disabled: !name },
          names.map((n) => h("option", { selected: n === name }, n)),
        )
      : nameInput({ ...attributes, value: name });
  const add = ownsService() && button("New collection", createCollection, { icon: "plus", iconOnly: true });
  return h("div.picker", h("label", { for: "collection" }, "Collection"), h("div.row.tight", control, add));
}

export function sidebar(state) {
  const entry = ({ id, title }) =>
    h(
      "a",
      { href: state.to(id), "aria-current": id === state.page.id && "page" },
      icon(id),
      h("span", title),
    );
  return h(
    "header.sidebar",
    h("div.brand", h("img", { src: "static/icon.svg", alt: "" }), h("span", "Volterrafaces")),
    picker(state),
    h("nav", { "aria-label": "Pages" }, state.pages.map(entry)),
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
