// Exporting a collection to a file, and importing one.

import { collectionClient } from "../api.js";
import { go, link } from "../routes.js";
import { session } from "../session.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { count, headcount } from "../ui/format.js";
import { toast } from "../ui/states.js";
import { nameField } from "./collection-name.js";

// A browser gives no sign that it has read a download's blob.
const SAVING_MS = 60_000;

/** It goes on while other pages are shown. */
export async function exportCollection(name) {
  const href = URL.createObjectURL(await collectionClient(name).get("/export"));
  h("a", { href, download: `${name}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
  toast(`Exported ${name}.zip.`);
}

/** Asks for an export, and for the collection to fill, unless the key has only one. */
export function importCollection(suggested) {
  const file = h("input", { type: "file", name: "file", accept: ".zip,application/zip", required: true });
  const dialog = ask({
    title: "Import an export",
    body: [
      h("p.muted", "It fills a new or empty collection with the people, faces and settings of the export."),
      field("Export", file),
      !session.me.collection && nameField(suggested),
    ],
    verb: "Import",
    async action({ file, name = session.me.collection }) {
      const imported = await collectionClient(name.trim()).send("/import", file);
      const { subject_count, face_count } = imported.collection;
      toast(`Imported ${headcount(subject_count)} and ${count(face_count, "face")}.`);
      if (dialog.open) go(link(imported.collection.name, "people"));
    },
  });
}
