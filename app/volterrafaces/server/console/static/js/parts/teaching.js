// "This is…": enrolls one face of a photo that was only being identified.

import { enroll } from "../api.js";
import { inPlainWords } from "../errors.js";
import { h, named } from "../ui/dom.js";
import { toast } from "../ui/states.js";
import { confirmMove } from "./corrections.js";
import { askForPerson, ownerOf } from "./person-picker.js";
import { remarkOn } from "./remarks.js";
import { cutOut } from "./stage.js";

/** `done` is called once the gallery has changed. */
export async function teach(api, { file, photo, box }, done) {
  const intro = h(
    "div.row.tight",
    cutOut(photo, box),
    h("p.muted", "Only this face is stored, not the photo."),
  );
  const person = await askForPerson(api, { title: "Who is this?", intro, orNew: true });
  if (!person) return;
  const { faces, problem } = await enroll(api, ownerOf(person), [file], box);
  if (problem?.code === "face_conflict") return confirmMove(api, problem.face_id, person, done);
  if (problem) throw new Error(inPlainWords(problem.detail));
  toast([faces[0].created ? "Enrolled as " : "Already enrolled as ", named(faces[0].subject), "."]);
  if (remarkOn(faces[0])) toast(remarkOn(faces[0]), "warning");
  done();
}
