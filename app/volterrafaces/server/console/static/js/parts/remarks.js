// What is worth knowing about a face that was enrolled all the same.

import { named } from "../ui/dom.js";

// The service's own line between a fair face and a poor one.
const POOR = 0.5;

/** Words, or null for a face that raises no doubt. */
export function remarkOn(face) {
  if (face.resembles)
    return [
      "The face of ",
      named(face.subject),
      " resembles ",
      named(face.resembles.subject),
      ". Are they one person?",
    ];
  return face.quality < POOR
    ? ["This is a poor picture of ", named(face.subject), ". Add a sharper, more frontal one."]
    : null;
}
