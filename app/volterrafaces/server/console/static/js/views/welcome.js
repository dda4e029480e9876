// An empty collection: from a name to being recognised by the webcam.

import { CROPS_ONLY } from "../parts/camera.js";
import { capture } from "../parts/capture.js";
import { go } from "../routes.js";
import { field, form, heading, linkButton, submit } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { empty } from "../ui/states.js";

const STEPS = [
  ["person", "Give a name", "The service will answer with it."],
  ["camera", "Look at the camera", "Five captures take about ten seconds."],
  ["identify", "Be recognised", "Live and at once. Training follows by itself."],
];

export function welcome(place) {
  const { to, watch } = place;
  if (watch.collection.framing === "crops") {
    const add = linkButton("Enroll from files", to("enroll"), { tone: "primary" });
    return [heading("People"), empty("people", "Nobody is enrolled yet", CROPS_ONLY, add)];
  }
  const start = ({ subject }) => {
    const done = (faces) => go(faces.length ? to("identify", "live") : to("people"));
    fill(element, h("h1", "Hello, ", named(subject)), capture(place, { subject }, done));
  };
  const name = h("input", {
    name: "subject",
    required: true,
    maxlength: 255,
    "data-focus": true,
    autocomplete: "off",
  });
  const step = ([symbol, title, text]) => h("li", icon(symbol), h("h3", title), h("p.muted", text));
  const element = h(
    "div.welcome",
    h("div", h("h1", "Start with your own face"), h("p.muted", "Nobody is enrolled in this collection yet.")),
    h("ol.steps", STEPS.map(step)),
    h("div.card", form(start, field("Your name", name), submit([icon("camera"), "Start the camera"]))),
    h(
      "p.muted",
      "No camera? Drop photos here, or ",
      h("a", { href: to("enroll") }, "choose photos or folders"),
      ".",
    ),
    h("small", "Pictures go only to this service, and you can delete them at any time."),
  );
  return element;
}
