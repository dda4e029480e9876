// The audit log, in words.

import { collectionClient, serviceClient } from "../api.js";
import { link } from "../routes.js";
import { heading, table } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { pager } from "../ui/pager.js";
import { empty } from "../ui/states.js";

const PAGE = 200;
const ACTORS = { admin: "The configured admin key", service: "The service" };
// Each is given how often it was done, whom it was done to, and the label of a key or a model.
const DEEDS = {
  "collection.create": () => "Created the collection",
  "collection.update": () => "Changed the settings",
  "collection.delete": () => "Deleted the collection",
  "collection.import": () => "Imported an export",
  "collection.export": () => "Exported the collection",
  "subject.create": (times, person) => ["Added ", person],
  "subject.update": (times, person) => ["Edited ", person],
  "subject.dismiss_finding": (times, person) => [`Dismissed ${count(times, "finding")} about `, person],
  "subject.merge": (times) => `Merged ${count(times, "person", "people")} into another`,
  "subject.delete": (times) => `Deleted ${count(times, "person", "people")}`,
  "face.create": (times, person) => [`Enrolled ${count(times, "face")} of `, person],
  "face.update": (times, person) => [`Moved or edited ${count(times, "face")} of `, person],
  "face.delete": (times) => `Deleted ${count(times, "face")}`,
  "face.assign": (times, person) => [`Named ${count(times, "unsorted face")} as `, person],
  "unsorted.create": (times) => `Added ${count(times, "unsorted face")}`,
  "unsorted.dismiss": (times) => `Dismissed ${count(times, "unsorted face")}`,
  "unsorted.delete": (times) => `Erased ${count(times, "unsorted face")}`,
  "unsorted.clear": () => "Erased all unsorted faces",
  "dismissed.clear": () => "Let dismissed faces come back",
  "visits.clear": () => "Erased the kept visits",
  "training.create": () => "Asked for a training",
  "training.cancel": () => "Cancelled a training",
  "model.activate": (times, person, label) => `Pinned version ${label}`,
  "key.create": (times, person, label) => ["Created the key ", named(label)],
  "key.revoke": (times, person, label) => ["Revoked the key ", named(label)],
};

/** The same deed several times running, as in an upload, is one line. */
function runsOf(entries) {
  const kind = ({ key_id, action, collection_id, subject_id, target_id, at }) =>
    [
      key_id,
      action,
      collection_id,
      subject_id,
      moment(at),
      /^(key|model)\./.test(action) && target_id,
    ].join();
  const runs = [];
  for (const entry of entries) {
    if (runs.length && kind(runs.at(-1)[0]) === kind(entry)) runs.at(-1).push(entry);
    else runs.push([entry]);
  }
  return runs;
}

export function changes({ signal }) {
  const names = new Map();
  /** The log holds no names, so that it can outlive an erasure. */
  function personOf({ collection, subject_id: id }) {
    const gone = "someone who has since been deleted or merged";
    if (!id) return gone;
    if (!names.has(id)) names.set(id, collectionClient(collection, signal).get(`/subjects/${id}`));
    const element = h("span", "…");
    names.get(id).then(
      ({ name }) => fill(element, h("a", { href: link(collection, "people", id) }, named(name))),
      () => fill(element, gone),
    );
    return element;
  }
  function row(run) {
    const [entry] = run;
    const { at, action, key_id, key_label, collection, collection_id, target_id, target_label } = entry;
    const deed = DEEDS[action]?.(run.length, personOf(entry), target_label ?? target_id.slice(0, 8));
    return [
      h("span", deed ?? action),
      named(key_label ?? ACTORS[key_id] ?? `Key ${key_id.slice(0, 8)}`),
      collection ?? (collection_id ? "Deleted" : "–"),
      h("time", { datetime: at }, moment(at)),
    ];
  }
  const list = pager({
    load: (cursor) => serviceClient(signal).get("/audit", { cursor, limit: PAGE }),
    show: (entries) =>
      h("div.card.flush", table(["Change", "Key", "Collection", "When"], runsOf(entries).map(row))),
    none: () => empty("changes", "No changes yet", "Each change is listed here, with the key that made it."),
  });
  return [heading("Changes", "Which key changed what, in all collections, newest first."), list.element];
}
