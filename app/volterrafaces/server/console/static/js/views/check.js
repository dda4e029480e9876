// The gallery check: doubtful labels, each beside its fix.

import {
  confirmFaceDeletion,
  confirmMerge,
  confirmMove,
  doubtedFace,
  moveFace,
  samples,
} from "../parts/corrections.js";
import { button, heading, linkButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pager } from "../ui/pager.js";
import { banner, empty, toast } from "../ui/states.js";
import { isOpen } from "../watch.js";
import { trainOnce } from "./training.js";

/** The two people whom a finding is about. */
const peopleOf = (found) => [
  { id: found.subject_id, name: found.subject },
  { id: found.other_subject_id, name: found.other_subject },
];
const facesOf = ({ api, to }, person, except) =>
  samples(api, person, { except, href: to("people", person.id) });
const bold = (person) => h("strong", named(person.name));

// Each kind of finding gives its words, its pictures and its fixes.

function mislabelled(place, found, fixed) {
  const { api } = place;
  const [owner, other] = peopleOf(found);
  const move = () => confirmMove(api, found.face_id, other, () => fixed("Moved."));
  return [
    ["A face of ", bold(owner), " looks like ", bold(other), "."],
    [doubtedFace(api, found.face_id), facesOf(place, owner, found.face_id), facesOf(place, other)],
    button(h("span", "Move to ", named(other.name)), move, { tone: "primary" }),
    button("Delete the face", () => confirmFaceDeletion(api, found.face_id, () => fixed("Deleted."))),
  ];
}

function outlier(place, found, fixed) {
  const { api } = place;
  const [owner] = peopleOf(found);
  return [
    [
      "A face of ",
      bold(owner),
      " is unlike their others. If it is a stranger's, that stranger will be named.",
    ],
    [doubtedFace(api, found.face_id), facesOf(place, owner, found.face_id)],
    button("Delete the face", () => confirmFaceDeletion(api, found.face_id, () => fixed("Deleted.")), {
      tone: "primary",
    }),
    button("Move…", () => moveFace(api, found.face_id, owner.id, () => fixed("Moved."))),
  ];
}

function samePerson(place, found, fixed) {
  const [one, other] = peopleOf(found);
  const merge = (from, into) =>
    button(h("span", "Merge into ", named(into.name)), () =>
      confirmMerge(place.api, from, into, () => fixed("Merged.")),
    );
  return [
    [bold(one), " and ", bold(other), " look like one person."],
    [facesOf(place, one), facesOf(place, other)],
    merge(other, one),
    merge(one, other),
  ];
}

function needsPhotos(place, found) {
  const [person] = peopleOf(found);
  return [
    [bold(person), " has too few photos to be named reliably."],
    facesOf(place, person),
    linkButton("Add faces", place.to("enroll", person.id), { icon: "plus" }),
  ];
}

function card({ api }, found, fixed, [text, pictures, ...fixes]) {
  const words = h("p", text);
  const dismiss = () =>
    ask({
      title: "Dismiss this finding?",
      body: [words.cloneNode(true), h("p.muted", "Nothing is changed, and no later check reports it again.")],
      verb: "Dismiss",
      action: () => api.post(`/check/${found.id}/dismiss`).then(() => fixed("Dismissed.")),
    });
  return h(
    "li.card.finding",
    words,
    h("div.row.samples", pictures),
    h("div.row", fixes, button("Dismiss", dismiss)),
  );
}

const KINDS = [
  ["mislabelled", "Likely mislabelled", mislabelled, "No face looks mislabelled."],
  ["outlier", "Unlike the rest", outlier, "No face is unlike the rest of its person's."],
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
          findings.map((found) => card(place, found, fixed, show(place, found, fixed))),
        ),
      none: () => h("p.card.clear", icon("check"), allClear),
    }),
  );
  return KINDS.map(([, title], index) => h("section.stack", h("h2", title), lists[index].element));
}

export function check(place) {
  const { watch, signal } = place;
  const [stale, content] = [h("div.notices"), h("div.stack.loose")];
  const train = () => trainOnce(place);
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
