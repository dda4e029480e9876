// The grid of people.

import { heading, linkButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { count, headcount } from "../ui/format.js";
import { pager, searchBox } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";
import { empty } from "../ui/states.js";
import { welcome } from "./welcome.js";

const PAGE = 48;
// Where the user was, for when they come back from a person.
let last = {};

function tile({ api, to }, subject) {
  return h(
    "li",
    h(
      "a.tile",
      { href: to("people", subject.id), class: !subject.enabled && "off", title: subject.name },
      thumbnail(api, subject.cover_face_id),
      h("strong", named(subject.display_name ?? subject.name)),
      h("small", count(subject.face_count, "face"), !subject.enabled && " · disabled"),
    ),
  );
}

export function people(place) {
  const { api, watch, signal, to } = place;
  if (!watch.collection.subject_count) return welcome(place);
  if (last.id !== watch.collection.id) last = { id: watch.collection.id, search: "", cursors: [] };

  const list = pager({
    cursors: last.cursors,
    load: (cursor) => api.get("/subjects", { search: last.search, cursor, limit: PAGE }),
    show: (subjects) =>
      h(
        "ul.tiles",
        subjects.map((subject) => tile(place, subject)),
      ),
    none: () => empty("people", "Nobody found", ["No name holds “", named(last.search), "”."]),
  });
  const onsearch = (search) => {
    last.search = search;
    list.restart();
  };
  const totals = h("span");
  watch.follow(
    signal,
    ({ collection }) => `${headcount(collection.subject_count)} · ${count(collection.face_count, "face")}`,
    (text) => fill(totals, text),
  );
  const add = linkButton("Enroll", to("enroll"), { tone: "primary", icon: "plus" });
  return [heading("People", totals, searchBox(onsearch, { value: last.search }), add), list.element];
}
