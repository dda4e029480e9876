// One photo, identified: its boxes, a list of its faces, and the answer for the chosen one.

import { may } from "../session.js";
import { button } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { empty } from "../ui/states.js";
import { answerCard, caption, evidence } from "./answers.js";
import { cutOut, photoOf, placeOf, stage } from "./stage.js";
import { teach } from "./teaching.js";

/**
 * `shot` is `{file, chosen}`, and keeps the choice of a face. `answer` is the promise of its identification,
 * which was asked with `query`. `taught` is called when a face of it has been enrolled.
 */
export async function showStill({ api, to, signal, view, side, announce }, shot, { answer, query, taught }) {
  const { file } = shot;
  const [{ faces }, photo] = await Promise.all([answer, photoOf(file, signal)]);
  signal.throwIfAborted();
  announce(faces);

  function choose(index) {
    const face = faces[(shot.chosen = index)];
    for (const group of [boxes, entries])
      group.forEach((element, each) => element.classList.toggle("chosen", each === index));
    entries.forEach((entry, each) => (entry.ariaPressed = String(each === index)));
    const name = button("This is…", () => teach(api, { file, photo, box: face.box }, taught), {
      icon: "enroll",
    });
    const more = evidence(api, file, face, index, query);
    fill(side, answerCard(face, { to, action: may("write") && name, more }));
  }
  // The list is the keyboard's and the screen reader's way to the same choice.
  const boxes = faces.map((face, index) =>
    h(`div.box.${face.decision}`, {
      style: placeOf(face.box, photo),
      title: caption(face),
      onclick: () => choose(index),
    }),
  );
  const entries = faces.map((face, index) =>
    h(
      `button.choice.${face.decision}`,
      { type: "button", onclick: () => choose(index) },
      cutOut(photo, face.box),
      named(caption(face)),
    ),
  );
  const list = h("div.found", { role: "group", "aria-label": "Faces in the photo" }, entries);
  fill(view, stage(photo, boxes), faces.length > 1 && list);
  const hint = "Try a more frontal photo, or look for small faces.";
  if (faces.length) choose(faces[shot.chosen] ? shot.chosen : 0);
  else fill(side, h("div.card", empty("identify", "No face found", hint)));
}
