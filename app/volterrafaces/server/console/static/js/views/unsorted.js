// Faces that have no name yet, in groups.

import { toUnsorted } from "../parts/destinations.js";
import { acceptDrops, chooser, clickThrough } from "../parts/files.js";
import { groupCard } from "../parts/group.js";
import { siftFiles } from "../parts/layout.js";
import { uploadResults } from "../parts/upload-results.js";
import { uploadsOf } from "../parts/uploads.js";
import { button, field, heading } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { listOf, pager } from "../ui/pager.js";

const PAGE = 24;

function eraseAll({ api, watch }) {
  ask({
    title: `Erase ${count(watch.collection.unsorted_count, "unsorted face")}?`,
    body: h("p", "They are erased for good. People who are enrolled stay."),
    verb: "Erase",
    tone: "danger",
    action: () => api.delete("/unsorted").then(() => watch.refresh()),
  });
}

export function unsorted(place) {
  const { api, watch, signal } = place;
  const uploads = uploadsOf(watch.collection, toUnsorted);
  const keepPaths = h("input", { type: "checkbox" });
  async function take(files) {
    const { pictures, others } = await siftFiles(api, files);
    const referenced = pictures.map((each) => ({ ...each, reference: keepPaths.checked ? each.path : null }));
    uploads.start([{ files: referenced }], others);
  }
  const photos = chooser("Add photos", { multiple: true }, take, { tone: "primary", icon: "upload" });
  const folder = chooser("Add a folder", { webkitdirectory: true }, take, { icon: "folder" });
  const invitation = () =>
    h(
      "div.dropzone",
      icon("unsorted"),
      h("h2", "Drop photos that have no names yet"),
      h(
        "p.muted",
        "Their faces are stored and grouped by person, for you to name. The photos are not stored.",
      ),
    );

  const changed = () => Promise.all([list.reload(), watch.refresh()]);
  const list = pager({
    load: (cursor) => api.get("/groups", { cursor, limit: PAGE }),
    show: listOf("ul.groups", (group) => groupCard(api, group, changed)),
    none: () => clickThrough(invitation(), photos),
  });
  // Grouping takes work, so it is asked for only when something has changed.
  const state = () => [watch.collection.unsorted_count, watch.collection.face_count].join();
  let seen = state();
  watch.onPoll(signal, () => {
    if (seen !== state() && list.renew()) seen = state();
  });

  const totals = h("span");
  const erase = button("Erase all", () => eraseAll(place), { tone: "caution" });
  watch.follow(
    signal,
    ({ collection }) => collection.unsorted_count,
    (faces) => {
      fill(
        totals,
        count(faces, "face"),
        faces > 0 && ". To split a group, untick the faces of someone else.",
      );
      erase.hidden = !faces;
    },
  );
  acceptDrops(list.element, signal, take);
  return [
    heading("Unsorted", totals, erase, folder, photos),
    field("Keep each file's path as its faces' reference", keepPaths),
    uploadResults(place, uploads),
    list.element,
  ];
}
