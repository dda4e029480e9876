// Enrolls one person from the webcam, with a few captures over some seconds.

import { collectionClient, enroll } from "../api.js";
import { sleep } from "../connection.js";
import { inPlainWords, isAbort } from "../errors.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { thumbnail } from "../ui/pictures.js";
import { failure, loading, toast } from "../ui/states.js";
import { openCamera } from "./camera.js";
import { remarkOn } from "./remarks.js";
import { viewfinder } from "./viewfinder.js";

// Frames a moment apart say the same thing, so each capture asks for a small change.
const POSES = [
  "Look at the camera",
  "Turn a little to the left",
  "Turn a little to the right",
  "Lift your chin a little",
  "Smile",
];
const POSE_MS = 1400;
const LOOK_MS = 200;

/** Takes the marked face, once it has been marked for as long as a pose takes. */
async function captureFace({ api, finder, hint, signal }, owner, progress) {
  for (let due = Date.now() + POSE_MS; ; await sleep(LOOK_MS, signal)) {
    const { frame, box, trouble } = await finder.look();
    if (!box) due = Date.now() + POSE_MS;
    if (Date.now() < due) {
      if (hint.textContent !== (trouble ?? progress)) fill(hint, trouble ?? progress);
      continue;
    }
    const { faces, rejected } = await enroll(api, owner, [frame], box);
    if (faces[0]?.created) return faces[0];
    fill(hint, inPlainWords(rejected[0]?.detail ?? "The picture has not changed. Move a little."));
  }
}

/** `done(faces)` is called with the enrolled faces: all of them, or those from before "Stop". */
export function capture(place, owner, done) {
  const element = h("div.capture", { tabindex: -1 });
  const slots = POSES.map(() => h("li"));
  const faces = [];
  let stopping;

  async function takeAll(signal) {
    const stop = h(
      "div.row",
      button("Stop", () => stopping.abort()),
    );
    fill(element, loading("Waiting for the camera"), stop);
    const camera = await openCamera(signal);
    const finder = viewfinder(camera, signal);
    const [prompt, hint] = [h("strong"), h("span")];
    const words = h("p.prompt", { role: "status" }, prompt, hint);
    const stage = h("div.stage.mirrored", camera.video, finder.element, words);
    fill(element, stage, h("ol.slots", { "aria-label": "Captures" }, slots), stop).focus();
    const studio = { api: collectionClient(place.name, signal), finder, hint, signal };
    for (const pose of POSES.slice(faces.length)) {
      fill(prompt, pose);
      const face = await captureFace(studio, owner, `Capture ${faces.length + 1} of ${POSES.length}`);
      // By id from now on, so that a person who is deleted meanwhile does not come back.
      owner = { subject_id: face.subject_id };
      faces.push(face);
      fill(slots[faces.length - 1], thumbnail(place.api, face.id, `Capture ${faces.length}`));
    }
  }

  async function run() {
    stopping = new AbortController();
    const signal = AbortSignal.any([place.signal, stopping.signal]);
    // The browser's question about the camera may stay unanswered, and "Stop" must not wait for it.
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const error = await Promise.race([takeAll(signal), stopped]).then(
      () => null,
      (cause) => cause,
    );
    stopping.abort();
    if (place.signal.aborted) return;
    const lookalike = faces.find(({ resembles }) => resembles);
    if (lookalike) toast(remarkOn(lookalike), "warning");
    if (!error || isAbort(error)) done(faces);
    else
      fill(
        element,
        failure(error, run),
        h(
          "div.row",
          button("Back", () => done(faces)),
        ),
      );
  }

  run();
  return element;
}
