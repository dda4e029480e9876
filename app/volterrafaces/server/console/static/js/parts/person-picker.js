// Asks for one person of a gallery that may be too large to list.

import { ask } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { pager, searchBox } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";

/** `action(id)` gets the chosen person, who is never `except`. */
export function askForPerson(api, { title, text, verb, except, action }) {
  let search = "";
  const choice = (subject) =>
    h(
      "label.choice",
      h("input", { type: "radio", name: "person", value: subject.id, required: true }),
      thumbnail(api, subject.cover_face_id),
      named(subject.name),
      h("small", count(subject.face_count, "face")),
    );
  const list = pager({
    async load(cursor) {
      const page = await api.get("/subjects", { search, cursor, limit: 6 });
      return { ...page, items: page.items.filter(({ id }) => id !== except) };
    },
    show: (subjects) => subjects.map(choice),
    none: () => h("p.muted", "Nobody else has such a name."),
  });
  const onsearch = (typed) => {
    search = typed;
    list.restart();
  };
  const choose = ({ person }) => {
    if (!person) throw new Error("Choose a person.");
    return action(person);
  };
  ask({ title, verb, body: [h("p.muted", text), searchBox(onsearch), list.element], action: choose });
}
