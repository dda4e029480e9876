// Where an upload's files go. `send` gives an outcome for each entry of a batch, and `words` sums them up.

import { enroll, withRejections } from "../api.js";
import { inPlainWords } from "../errors.js";
import { count, number } from "../ui/format.js";

/** `accepted(index)` is asked, in order, about each file that was not rejected. */
function outcomes(entries, rejected, accepted) {
  const refusals = new Map(rejected.map((rejection) => [Number(rejection.filename), rejection]));
  return entries.map((_, index) => {
    const { detail, boxes } = refusals.get(index) ?? {};
    return detail ? { status: "refused", detail: inPlainWords(detail), boxes } : accepted(index);
  });
}

/** A name is sent only to make a person. Sent again, it would bring back a person who was deleted. */
async function ownerOf(api, person) {
  person.id ??= (await api.get("/subjects", { name: person.name })).items[0]?.id;
  return person.id ? { subject_id: person.id } : { subject: person.name };
}

export const toPeople = {
  page: "enroll",
  async send(api, entries) {
    const [{ person, box }] = entries;
    const files = entries.map(({ file }) => file);
    const { faces, rejected } = await enroll(api, await ownerOf(api, person), files, box);
    person.id ??= faces[0]?.subject_id;
    // The faces come in the order of their files.
    return outcomes(entries, rejected, () => {
      const face = faces.shift();
      return { status: face.created ? "stored" : "duplicate", face, added: Number(face.created) };
    });
  },
  words: ({ added, duplicate, refused }) => ({
    doing: "Enrolling",
    done: `${count(added, "face")} enrolled`,
    summary: `${number(added)} new · ${number(duplicate)} already enrolled · ${number(refused)} refused`,
  }),
};

export const toUnsorted = {
  page: "unsorted",
  async send(api, entries) {
    const form = new FormData();
    entries.forEach(({ file, reference }, index) => {
      form.append("file", file, String(index));
      if (reference) form.append("reference", reference);
    });
    const { faces, rejected } = await withRejections(api.send("/unsorted", form));
    // A rejection with a box is of one face, such as a blurred one, and the rest of its photo is stored.
    const { whole = [], partial = [] } = Object.groupBy(rejected, ({ boxes }) =>
      boxes.length ? "partial" : "whole",
    );
    const of = (index) => (each) => each.filename === String(index);
    return outcomes(entries, whole, (index) => ({
      status: "stored",
      added: faces.filter(of(index)).filter(({ created }) => created).length,
      unfit: partial.filter(of(index)).length,
    }));
  },
  words: ({ added, unfit, stored, refused }) => ({
    doing: "Looking for faces",
    done: `${count(added, "new face")} found`,
    summary: `${count(stored, "photo")} read · ${number(refused)} refused · ${count(unfit, "face")} too poor to keep`,
  }),
};
