// The grid of people.

import { offerFiles } from "../parts/enrolling.js";
import { acceptDrops } from "../parts/files.js";
import { heading, linkButton, select } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { count, headcount } from "../ui/format.js";
import { listOf, pager, searchBox } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";
import { empty } from "../ui/states.js";
import { welcome } from "./welcome.js";

const PAGE = 48;
const ORDERS = [
  ["name", "By name"],
  ["newest", "Newest first"],
];
// Where the user was, for when they come back from a person.
let last = { order: "name" };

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

function grid(place) {
  const { api, watch, signal, to, from } = place;
  const { id, subject_count } = watch.collection;
  // An old search must not hide someone who has been added since.
  if (from !== "people" || last.id !== id || subject_count > last.subject_count)
    last = { id, order: last.order, search: "", cursors: [] };
  last.subject_count = subject_count;

  const list = pager({
    cursors: last.cursors,
    load: (cursor) => api.get("/subjects", { search: last.search, order: last.order, cursor, limit: PAGE }),
    show: listOf("ul.tiles", (subject) => tile(place, subject)),
    none: () => empty("people", "Nobody found", ["No name holds “", named(last.search), "”."]),
  });
  watch.onPoll(signal, list.renew);
  const narrow = (wish) => {
    Object.assign(last, wish);
    list.restart();
  };
  const totals = h("span");
  watch.follow(
    signal,
    ({ collection }) => `${headcount(collection.subject_count)} · ${count(collection.face_count, "face")}`,
    (text) => fill(totals, text),
  );
  const onchange = ({ target }) => narrow({ order: target.value });
  return [
    heading(
      "People",
      totals,
      searchBox((search) => narrow({ search }), { value: last.search }),
      select("order", ORDERS, last.order, { "aria-label": "Order", onchange }),
      linkButton("Enroll", to("enroll"), { tone: "primary", icon: "plus" }),
    ),
    list.element,
  ];
}

export function people(place) {
  const element = h("div.stack");
  let shown = new AbortController();
  function show(anyone) {
    // The welcome's own captures fill the collection, and must be left to finish.
    if (element.querySelector(".capture")) return;
    shown.abort();
    const signal = AbortSignal.any([place.signal, (shown = new AbortController()).signal]);
    fill(element, (anyone ? grid : welcome)({ ...place, signal }));
  }
  place.watch.follow(place.signal, ({ collection }) => collection.subject_count > 0, show);
  acceptDrops(element, place.signal, (files) => offerFiles(place, files));
  return element;
}
