// Enrolling from files, folders or the webcam.

import { CROPS_ONLY } from "../parts/camera.js";
import { capture } from "../parts/capture.js";
import { acceptDrops, chooser } from "../parts/files.js";
import { byPerson, withoutClutter } from "../parts/folders.js";
import { Uploads } from "../parts/uploads.js";
import { go } from "../routes.js";
import { button, field, heading } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { count, headcount } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/states.js";

const SHOWN_NAMES = 5;
const uploadsByCollection = new Map();

function askForName(title, verb, proceed) {
  const input = h("input", { name: "subject", required: true, maxlength: 255, autocomplete: "off" });
  const body = field("Name", input, "A new name adds a person. A known one adds faces to them.");
  ask({ title, verb, body, action: proceed });
}

/** Shows how the folders were read before anything is stored under their names. */
function confirmFolders(groups, start) {
  const people = [...groups].filter(([name]) => name);
  const row = ([name, files]) => h("li.row.spread", named(name), h("small", count(files.length, "file")));
  ask({
    title: `Enroll ${headcount(people.length)}?`,
    body: [
      h("p.muted", "Each folder's name becomes a person's name."),
      h("ul", people.slice(0, SHOWN_NAMES).map(row)),
      people.length > SHOWN_NAMES && h("p.muted", `And ${count(people.length - SHOWN_NAMES, "other")}.`),
    ],
    verb: "Enroll",
    action: () => start([...groups].map(([subject, files]) => ({ owner: subject && { subject }, files }))),
  });
}

export async function enroll(place) {
  const { api, detail, signal, watch, to } = place;
  const subject = detail && (await api.get(`/subjects/${detail}`));
  const { id, framing } = watch.collection;
  if (!uploadsByCollection.has(id)) uploadsByCollection.set(id, new Uploads(place));
  const uploads = uploadsByCollection.get(id);
  const withOwner = (title, verb, proceed) =>
    subject ? proceed({ subject_id: subject.id }) : askForName(title, verb, proceed);

  function take(given) {
    const files = withoutClutter(given);
    if (!files.length) return toast("There are only hidden and system files there.", "danger");
    const groups = byPerson(files);
    if (!subject && [...groups.keys()].some(Boolean))
      return confirmFolders(groups, (all) => uploads.start(all));
    withOwner(`Who is in ${count(files.length, "photo")}?`, "Enroll", (owner) =>
      uploads.start([{ owner, files }]),
    );
  }

  const done = (faces) => go(faces.length ? to("people", faces[0].subject_id) : undefined);
  const film = (owner) => fill(ways, h("div.card.wide", capture(place, owner, done)));
  const zone = h(
    "section.dropzone",
    icon("upload"),
    h("h2", "Drop photos or folders"),
    h(
      "p.muted",
      subject
        ? "Each photo should show this person alone."
        : "Photos of one person, or a named folder for each.",
    ),
    h(
      "div.row",
      chooser("Choose photos", { multiple: true }, take, { tone: "primary" }),
      chooser("Choose a folder", { webkitdirectory: true }, take, { icon: "folder" }),
    ),
  );
  const webcam = h(
    "section.dropzone.solid",
    icon("camera"),
    h("h2", "Use the webcam"),
    h("p.muted", framing === "crops" ? CROPS_ONLY : "Five guided captures, in about ten seconds."),
    framing !== "crops" &&
      button("Start the camera", () => withOwner("Who is at the camera?", "Start", film)),
  );
  const ways = h("div.ways", zone, webcam);
  acceptDrops(zone, signal, take);
  const title = subject ? ["Add faces of ", named(subject.name)] : "Enroll";
  return [
    heading(title, "Five or more photos a person, from different days, work best."),
    ways,
    uploads.element,
  ];
}
