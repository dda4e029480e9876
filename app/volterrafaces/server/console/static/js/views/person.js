// One person: their faces, and everything that can be done to them.

import { askForPerson } from "../parts/person-picker.js";
import { go } from "../routes.js";
import { button, field, heading, linkButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { pager } from "../ui/pager.js";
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

function merge({ api, to }, subject) {
  askForPerson(api, {
    title: ["Merge ", named(subject.name), " into…"],
    text: "The person you choose takes the faces and keeps their name. This cannot be undone.",
    verb: "Merge",
    except: subject.id,
    async action(into) {
      await api.post(`/subjects/${subject.id}/merge`, { into });
      finish("Merged.", to("people", into));
    },
  });
}

function erase({ api, to }, subject) {
  ask({
    title: ["Delete ", named(subject.name), "?"],
    body: h(
      "p",
      `This erases ${count(subject.face_count, "face")} and the model versions that knew them, for good.`,
    ),
    verb: "Delete",
    tone: "danger",
    async action() {
      await api.delete(`/subjects/${subject.id}`);
      finish("Deleted.", to("people"));
    },
  });
}

/** Asks before it deletes the face, then calls `done`. */
export function deleteFace(api, id, done) {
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

function faceTile({ api }, face) {
  const move = () =>
    askForPerson(api, {
      title: "Move this face to…",
      text: "Choose the person whom it really shows.",
      verb: "Move",
      except: face.subject_id,
      action: (subject_id) => api.patch(`/faces/${face.id}`, { subject_id }).then(() => finish("Moved.")),
    });
  const remove = () => deleteFace(api, face.id, () => finish("Deleted."));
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

export async function person(place) {
  const { api, to, detail } = place;
  const subject = await api.get(`/subjects/${detail}`);
  const toggle = async () => {
    await api.patch(`/subjects/${subject.id}`, { enabled: !subject.enabled });
    finish(subject.enabled ? "Disabled." : "Enabled.");
  };
  const faces = pager({
    load: (cursor) => api.get("/faces", { subject_id: subject.id, cursor, limit: 48 }),
    show: (items) =>
      h(
        "ul.tiles",
        items.map((face) => faceTile(place, face)),
      ),
    none: () => empty("camera", "No faces yet", "This person cannot be named until they have one."),
  });
  const metadata = JSON.stringify(subject.metadata, null, 2);
  const facts = `${count(subject.face_count, "face")} · added ${moment(subject.created_at)}`;
  return [
    h("a.back", { href: to("people") }, "← All people"),
    heading(
      named(subject.name),
      [subject.display_name && [named(subject.display_name), " · "], facts],
      linkButton("Add faces", to("enroll", subject.id), { tone: "primary", icon: "plus" }),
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
