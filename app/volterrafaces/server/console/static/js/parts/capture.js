// Enrolls one person from the webcam, with a few captures over some seconds.

import { enroll, isAbort, sleep } from "../api.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { thumbnail } from "../ui/pictures.js";
import { failure, loading } from "../ui/states.js";
import { openCamera } from "./camera.js";

// Frames a moment apart say the same thing, so each capture asks for a small change.
const POSES = [
  "Look at the camera",
  "Turn a little to the left",
  "Turn a little to the right",
  "Lift your chin a little",
  "Smile",
];
const POSE_MS = 1400;
const RETRY_MS = 400;

async function captureFace(api, owner, camera, hint, signal) {
  for (;;) {
    const { faces, rejected } = await enroll(api, owner, [await camera.frame()], "largest");
    if (faces[0]?.created) return faces[0];
    fill(hint, rejected[0]?.detail ?? "The picture has not changed. Move a little.");
    await sleep(RETRY_MS, signal);
  }
}

/** `done(faces)` is called with the enrolled faces: all of them, or those from before "Stop". */
export function capture({ api, signal: leaving }, owner, done) {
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
    const [prompt, hint] = [h("strong"), h("span")];
    const stage = h("div.stage.mirrored", camera.video, h("p.prompt", { role: "status" }, prompt, hint));
    fill(element, stage, h("ol.slots", { "aria-label": "Captures" }, slots), stop).focus();
    for (const pose of POSES.slice(faces.length)) {
      fill(prompt, pose);
      fill(hint, `Capture ${faces.length + 1} of ${POSES.length}`);
      await sleep(POSE_MS, signal);
      const face = await captureFace(api, owner, camera, hint, signal);
      faces.push(face);
      fill(slots[faces.length - 1], thumbnail(api, face.id, `Capture ${faces.length}`));
    }
  }

  async function run() {
    stopping = new AbortController();
    const signal = AbortSignal.any([leaving, stopping.signal]);
    // The browser's question about the camera may stay unanswered, and "Stop" must not wait for it.
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const error = await Promise.race([takeAll(signal), stopped]).then(
      () => null,
      (cause) => cause,
    );
    stopping.abort();
    if (leaving.aborted) return;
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
