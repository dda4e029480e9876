// One person: their faces, and everything that can be done to them.

import { confirmFaceDeletion, confirmMerge, moveFace } from "../parts/corrections.js";
import { askForPerson } from "../parts/person-picker.js";
import { go } from "../routes.js";
import { button, field, heading, linkButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { listOf, pager } from "../ui/pager.js";
import { thumbnail } from "../ui/pictures.js";
import { banner, empty, toast } from "../ui/states.js";

function finish(message, address) {
  toast(message);
  go(address);
}

function rename({ api }, subject) {
  const input = (name, required) => h("input", { name, required, value: subject[name], maxlength: 255 });
  ask({
    title: "Rename",
    verb: "Save",
    body: [
      field("Name", input("name", true), "Unique in the collection. Identification answers with it."),
      field("Display name", input("display_name"), "Optional. Shown in the grid of people."),
    ],
    async action({ name, display_name }) {
      await api.patch(`/subjects/${subject.id}`, { name, display_name: display_name.trim() || null });
      finish("Renamed.");
    },
  });
}

async function merge({ api, to }, subject) {
  const into = await askForPerson(api, {
    title: ["Merge ", named(subject.name), " into…"],
    intro: h("p.muted", "The person you choose takes the faces and keeps their name."),
    except: subject.id,
  });
  if (into) confirmMerge(api, subject, into, () => finish("Merged.", to("people", into.id)));
}

function erase({ api, to, watch }, subject) {
  const tick = h("input", { type: "checkbox", name: "unsorted" });
  ask({
    title: ["Delete ", named(subject.name), "?"],
    body: [
      h(
        "p",
        `This erases ${count(subject.face_count, "face")} and the model versions that knew them, for good.`,
      ),
      watch.collection.unsorted_count > 0 && field("Also erase the unsorted faces that match them", tick),
    ],
    verb: "Delete",
    tone: "danger",
    async action() {
      const reply = await api.delete(`/subjects/${subject.id}`, { unsorted: tick.checked || null });
      finish(
        reply ? `Deleted, with ${count(reply.unsorted_erased, "unsorted face")}.` : "Deleted.",
        to("people"),
      );
    },
  });
}

function faceTile({ api }, face) {
  const move = () => moveFace(api, face.id, face.subject_id, () => finish("Moved."));
  const remove = () => confirmFaceDeletion(api, face.id, () => finish("Deleted."));
  return h(
    "li.tile",
    thumbnail(api, face.id, `A face enrolled on ${moment(face.created_at)}`),
    h(
      "div.row.tools",
      button("Move this face", move, { icon: "move", iconOnly: true }),
      button("Delete this face", remove, { icon: "trash", iconOnly: true }),
    ),
  );
}

/** A page about the person in the address, who may be gone: Back leads here after a delete or a merge. */
export async function aboutPerson(place, view) {
  const load = () => place.api.get(`/subjects/${place.detail}`);
  try {
    const subject = await load();
    // They may also be deleted elsewhere while the page is open.
    const look = () => load().catch(({ code }) => code === "subject_not_found" && go());
    place.watch.follow(place.signal, ({ collection }) => collection.subject_count, look);
    return view(place, subject);
  } catch (error) {
    if (error.code !== "subject_not_found") throw error;
    const onward = linkButton("All people", place.to("people"), { tone: "primary" });
    return empty("person", "No such person", error.message, onward);
  }
}

export function person(place, subject) {
  const { api, to } = place;
  const toggle = async () => {
    await api.patch(`/subjects/${subject.id}`, { enabled: !subject.enabled });
    finish(subject.enabled ? "Disabled." : "Enabled.");
  };
  const faces = pager({
    load: (cursor) => api.get("/faces", { subject_id: subject.id, cursor, limit: 48 }),
    show: listOf("ul.tiles", (face) => faceTile(place, face)),
    none: () => empty("camera", "No faces yet", "This person cannot be named until they have one."),
  });
  place.watch.onPoll(place.signal, faces.renew);
  const metadata = JSON.stringify(subject.metadata, null, 2);
  const facts = `${count(subject.face_count, "face")} · added ${moment(subject.created_at)}`;
  return [
    h("a.back", { href: to("people") }, "← All people"),
    heading(
      named(subject.name),
      [subject.display_name && [named(subject.display_name), " · "], facts],
      linkButton("Add faces", to("enroll", subject.id), { tone: "primary", icon: "plus" }),
      place.watch.collection.keep_visits_days && linkButton("Visits", to("visits", subject.id)),
      button("Rename", () => rename(place, subject)),
      button("Merge", () => merge(place, subject)),
      button(subject.enabled ? "Disable" : "Enable", toggle),
      button("Delete", () => erase(place, subject), { tone: "caution" }),
    ),
    !subject.enabled &&
      banner("warning", "This person is disabled, and is never named. Their faces are kept."),
    faces.element,
    metadata !== "{}" && h("details.card", h("summary", "Metadata"), h("pre", metadata)),
  ];
}
