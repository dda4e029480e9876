// Identifies the webcam's picture, frame after frame.

import { sleep } from "../connection.js";
import { fill, h, named } from "../ui/dom.js";
import { empty } from "../ui/states.js";
import { answerCard, caption } from "./answers.js";
import { placeOf } from "./stage.js";

const FRAME_MS = 200;

/** Boxes are kept from frame to frame, so that they glide. */
function moveBoxes(layer, faces, camera) {
  while (layer.children.length > faces.length) layer.lastChild.remove();
  faces
    .toSorted((a, b) => a.box.x - b.box.x)
    .forEach((face, index) => {
      const box = layer.children[index] ?? layer.appendChild(h("div"));
      box.className = `box ${face.decision}`;
      Object.assign(box.style, placeOf(face.box, camera.size(), true));
      fill(box, h("span.tag", named(caption(face))));
    });
}

/** Runs until `signal` aborts or a request fails. One frame is in flight at a time. */
export async function identifyLive({ api, camera, signal, view, side, announce, query }) {
  const layer = h("div");
  fill(view, h("div.stage.mirrored", camera.video, layer));
  for (;;) {
    const rested = sleep(FRAME_MS);
    if (!document.hidden) {
      const { faces } = await api.send("/identify", await camera.frame(), query());
      signal.throwIfAborted();
      moveBoxes(layer, faces, camera);
      announce(faces);
      const nobody = h("div.card", empty("identify", "No face in view", "Face the camera, in good light."));
      fill(side, faces.length ? faces.slice(0, 3).map((face) => answerCard(face)) : nobody);
    }
    await rested;
    signal.throwIfAborted();
  }
}
