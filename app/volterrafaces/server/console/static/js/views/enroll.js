// Enrolling from files, folders or the webcam.

import { CROPS_ONLY } from "../parts/camera.js";
import { capture } from "../parts/capture.js";
import { toPeople } from "../parts/destinations.js";
import { offerFiles } from "../parts/enrolling.js";
import { acceptDrops, chooser, clickThrough } from "../parts/files.js";
import { askForPerson, ownerOf } from "../parts/person-picker.js";
import { uploadResults } from "../parts/upload-results.js";
import { uploadsOf } from "../parts/uploads.js";
import { go } from "../routes.js";
import { button, heading, linkButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** With a `subject`, everything is for that person. */
export function enroll(place, subject) {
  const { api, signal, watch, to } = place;
  const takesPhotos = watch.collection.framing !== "crops";
  const take = (files) => offerFiles(place, files, subject);
  const done = (faces) => go(faces.length ? to("people", faces[0].subject_id) : undefined);
  async function film() {
    const person = subject ?? (await askForPerson(api, { title: "Who is at the camera?", orNew: true }));
    if (person) fill(ways, h("div.card.wide", capture(place, ownerOf(person), done)));
  }

  const photos = chooser("Choose photos", { multiple: true }, take, { tone: "primary" });
  const zone = h(
    "section.dropzone",
    icon("upload"),
    h("h2", "Drop photos or folders"),
    h(
      "p.muted",
      subject
        ? "If a photo shows several people, you choose the face."
        : "Photos of one person, a folder for each person, or a file named after each.",
    ),
    h("div.row", photos, chooser("Choose a folder", { webkitdirectory: true }, take, { icon: "folder" })),
  );
  const webcam = h(
    "section.dropzone.solid",
    icon("camera"),
    h("h2", "Use the webcam"),
    h("p.muted", takesPhotos ? "Five guided captures, in about ten seconds." : CROPS_ONLY),
    takesPhotos && button("Start the camera", film),
  );
  const ways = h("div.ways", clickThrough(zone, photos), webcam);
  acceptDrops(zone, signal, take);
  const links = [linkButton("See people", to("people")), linkButton("Identify", to("identify"))];
  const title = subject ? ["Add faces of ", named(subject.name)] : "Enroll";
  return [
    heading(title, "One photo a person is a start. More, from other days, work better."),
    uploadResults(place, uploadsOf(watch.collection, toPeople), { subject, links }),
    ways,
  ];
}
