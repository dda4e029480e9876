// Merging people, and moving or deleting a face. Each is confirmed with the names and the faces in view.

import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { thumbnail } from "../ui/pictures.js";
import { askForPerson } from "./person-picker.js";

const SAMPLES = 3;

/** A few of a person's faces, to judge by, but not the face `except`. */
export function samples(api, person, { except, href } = {}) {
  const strip = h("div.strip");
  const show = (faces) => {
    const ids = faces.map(({ id }) => id).filter((id) => id !== except);
    fill(
      strip,
      (ids.length ? ids.slice(0, SAMPLES) : [null]).map((id) => thumbnail(api, id)),
    );
  };
  api.get("/faces", { subject_id: person.id, limit: SAMPLES + 1 }).then(
    ({ items }) => show(items),
    () => show([]),
  );
  return h(
    "figure",
    strip,
    h("figcaption", href ? h("a", { href }, named(person.name)) : named(person.name)),
  );
}

export const doubtedFace = (api, id) =>
  h("figure.doubted", h("div.strip", thumbnail(api, id)), h("figcaption", "This face"));

const fromTo = (from, to) => h("div.row.samples", from, icon("move"), to);

export function confirmMerge(api, from, into, done) {
  ask({
    title: ["Merge ", named(from.name), " into ", named(into.name), "?"],
    body: [
      fromTo(samples(api, from), samples(api, into)),
      h("p", "They become one person, ", h("strong", named(into.name)), ". This cannot be undone."),
    ],
    verb: "Merge",
    tone: "danger",
    action: () => api.post(`/subjects/${from.id}/merge`, { into: into.id }).then(done),
  });
}

/** `person` may be new, and then has only a `name`. */
export function confirmMove(api, faceId, person, done) {
  const target = person.id ? samples(api, person) : h("p", "A new person");
  ask({
    title: ["Move this face to ", named(person.name), "?"],
    body: fromTo(doubtedFace(api, faceId), target),
    verb: "Move",
    async action() {
      if (!person.id) person = await api.post("/subjects", { name: person.name });
      await api.patch(`/faces/${faceId}`, { subject_id: person.id });
      await done();
    },
  });
}

/** Asks whose the face is, if not its `owner`'s, and moves it. */
export async function moveFace(api, faceId, owner, done) {
  const intro = h("div.row.tight", thumbnail(api, faceId), h("p.muted", "Choose whom it really shows."));
  const person = await askForPerson(api, { title: "Move this face to…", intro, except: owner, orNew: true });
  if (person) confirmMove(api, faceId, person, done);
}

export function confirmFaceDeletion(api, id, done) {
  ask({
    title: "Delete this face?",
    body: h(
      "div.row.tight",
      thumbnail(api, id),
      h("p", "The face and the model versions that knew it are erased for good."),
    ),
    verb: "Delete",
    tone: "danger",
    action: () => api.delete(`/faces/${id}`).then(done),
  });
}
