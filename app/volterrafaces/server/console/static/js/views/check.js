// The gallery check: doubtful labels, each beside its fix.

import { button, heading, linkButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pager } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";
import { banner, empty, toast } from "../ui/states.js";
import { isOpen } from "../watch.js";
import { deleteFace } from "./person.js";

const SAMPLES = 3;

/** A few of a person's faces, to judge by. */
function samples({ api, to }, id, name, except) {
  const strip = h("div.strip");
  api.get("/faces", { subject_id: id, limit: SAMPLES + 1 }).then(
    ({ items }) =>
      fill(
        strip,
        items
          .filter((face) => face.id !== except)
          .slice(0, SAMPLES)
          .map((face) => thumbnail(api, face.id)),
      ),
    () => fill(strip, thumbnail(api, null)),
  );
  return h("figure", strip, h("figcaption", h("a", { href: to("people", id) }, named(name))));
}

const finding = (text, pictures, ...fixes) =>
  h("li.card.finding", h("p", text), h("div.row.samples", pictures), h("div.row", fixes));

function mislabelled(place, found, fixed) {
  const { api } = place;
  const { face_id, subject, subject_id, other_subject, other_subject_id } = found;
  const move = () =>
    api.patch(`/faces/${face_id}`, { subject_id: other_subject_id }).then(() => fixed("Moved."));
  return finding(
    ["A face of ", h("strong", named(subject)), " looks like ", h("strong", named(other_subject)), "."],
    [
      h("figure.doubted", h("div.strip", thumbnail(api, face_id)), h("figcaption", "This face")),
      samples(place, subject_id, subject, face_id),
      samples(place, other_subject_id, other_subject),
    ],
    button(h("span", "Move to ", named(other_subject)), move, { tone: "primary" }),
    button("Delete the face", () => deleteFace(api, face_id, () => fixed("Deleted."))),
  );
}

function samePerson(place, { subject, subject_id, other_subject, other_subject_id }, fixed) {
  const merge = (from, into, name) =>
    button(h("span", "Merge into ", named(name)), () =>
      place.api.post(`/subjects/${from}/merge`, { into }).then(() => fixed("Merged.")),
    );
  return finding(
    [h("strong", named(subject)), " and ", h("strong", named(other_subject)), " look like one person."],
    [samples(place, subject_id, subject), samples(place, other_subject_id, other_subject)],
    merge(other_subject_id, subject_id, subject),
    merge(subject_id, other_subject_id, other_subject),
  );
}

function needsPhotos(place, { subject, subject_id }) {
  return finding(
    [h("strong", named(subject)), " has too few photos to be named reliably."],
    samples(place, subject_id, subject),
    linkButton("Add faces", place.to("enroll", subject_id), { icon: "plus" }),
  );
}

const KINDS = [
  ["mislabelled", "Likely mislabelled", mislabelled, "No face looks mislabelled."],
  ["same_person", "One person under two names", samePerson, "Nobody seems to be enrolled twice."],
  ["needs_photos", "More photos needed", needsPhotos, "Everyone has enough photos."],
];

function sections(place) {
  const fixed = (message) => {
    toast(message);
    // One fix can settle findings of every kind.
    return Promise.all([place.watch.refresh(), ...lists.map((list) => list.reload())]);
  };
  const lists = KINDS.map(([kind, , show, allClear]) =>
    pager({
      load: (cursor) => place.api.get("/check", { kind, cursor, limit: 6 }),
      show: (findings) =>
        h(
          "ul.stack",
          findings.map((found) => show(place, found, fixed)),
        ),
      none: () => h("p.card.clear", icon("check"), allClear),
    }),
  );
  return KINDS.map(([, title], index) => h("section.stack", h("h2", title), lists[index].element));
}

export function check(place) {
  const { api, watch, signal } = place;
  const [stale, content] = [h("div.notices"), h("div.stack.loose")];
  const train = () => api.post("/trainings").then(() => watch.refresh());
  const unchecked = () =>
    empty("check", "Not checked yet", "Each training tests the faces against one another.");
  watch.follow(
    signal,
    ({ collection, job }) => [isOpen(job), collection.changes_since_training],
    ([running, changes]) => {
      const behind = `The check does not cover the last ${count(changes, "change")}.`;
      if (running) fill(stale, banner("info", "A training is under way, and will renew the check."));
      else fill(stale, changes > 0 && banner("info", behind, button("Train and check", train)));
    },
  );
  watch.follow(
    signal,
    ({ collection }) => collection.model_version,
    (version) => fill(content, version ? sections(place) : unchecked()),
  );
  return [
    heading("Gallery check", "What the last training found doubtful. Look before you fix."),
    stale,
    content,
  ];
}
