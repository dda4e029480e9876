// Asks for one person of a gallery that may be too large to list.

import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { listOf, pager, searchBox } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";

/** Who takes faces, as the API wants it. A person who is new has only a `name`. */
export const ownerOf = ({ id, name }) => (id ? { subject_id: id } : { subject: name });

/**
 * Gives the chosen person, who is never `except`, or null. With `orNew`, it may be `{name}` alone.
 * Enter only searches, unless `orNew` is set and the name is exactly someone's, or like nobody's.
 */
export function askForPerson(api, { title, intro, footer, except, orNew }) {
  let [search, found, chosen] = ["", [], null];
  const choose = (person) => {
    chosen = person;
    dialog.close();
  };
  const choice = (person, picture, ...words) =>
    h("li", h("button.choice", { type: "button", onclick: () => choose(person) }, picture, words));
  const known = (person) =>
    choice(
      person,
      thumbnail(api, person.cover_face_id),
      h("span", named(person.name), person.display_name && [" · ", named(person.display_name)]),
      h("small", count(person.face_count, "face")),
    );
  const newcomer = ({ name }) =>
    choice({ name }, h("span.picture.face", icon("plus")), h("span", "New person: ", named(name)));

  async function load(cursor) {
    const name = search.normalize();
    const [page, exact] = await Promise.all([
      api.get("/subjects", { search: name, order: "name", cursor, limit: 6 }),
      name ? api.get("/subjects", { name }).then(({ items }) => items[0]) : null,
    ]);
    const others = page.items.filter(({ id }) => id !== exact?.id);
    const items = [!cursor && exact, ...others].filter((person) => person && person.id !== except);
    if (orNew && name && !exact) items.push({ name });
    if (name === search.normalize()) found = items;
    return { ...page, items };
  }
  const list = pager({
    load,
    show: listOf("ul", (person) => (person.id ? known(person) : newcomer(person))),
    none: () => h("p.muted", orNew && !search ? "Type a name." : "Nobody else has such a name."),
  });
  async function onsearch(typed, entered) {
    [search, found] = [typed, []];
    await list.restart();
    const meant = found[0]?.name === input.value.trim().normalize();
    if (entered && orNew && meant) choose(found[0]);
  }
  const input = searchBox(onsearch, orNew ? { label: "Name" } : {});
  const cancel = h(
    "div.row.end",
    footer,
    button("Cancel", () => dialog.close()),
  );
  const dialog = openDialog(title, h("div.stack", intro, input, list.element, cancel));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(chosen)));
}
