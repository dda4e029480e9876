// Asks which face of a photo is a person's.

import { ask } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { cutOut, photoOf, placeOf, stage } from "./stage.js";

/** `action(box)` gets one of `boxes`. None is chosen until the user chooses. */
export async function askForFace(file, boxes, name, action) {
  const photo = await photoOf(file);
  const leftToRight = boxes.toSorted((a, b) => a.x - b.x);
  const radios = leftToRight.map((_, index) =>
    h("input", {
      type: "radio",
      name: "face",
      value: index,
      required: true,
      "aria-label": `Face ${index + 1}`,
    }),
  );
  const frames = leftToRight.map((box, index) =>
    h("div.box", { style: placeOf(box, photo), onclick: () => radios[index].click() }),
  );
  const onchange = () =>
    frames.forEach((frame, index) => frame.classList.toggle("chosen", radios[index].checked));
  const choices = leftToRight.map((box, index) => h("label.pick", radios[index], cutOut(photo, box)));
  ask({
    title: ["Which face is ", named(name), "?"],
    body: [stage(photo, frames), h("div.row", { onchange }, choices)],
    verb: "Enroll",
    action: ({ face }) => action(leftToRight[face]),
  }).classList.add("wide");
}
