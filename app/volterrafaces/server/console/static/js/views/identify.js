// Identifying photos or the webcam.

import { collectionClient } from "../api.js";
import { isAbort } from "../errors.js";
import { caption } from "../parts/answers.js";
import { CROPS_ONLY, openCamera } from "../parts/camera.js";
import { acceptDrops, chooser, clickThrough } from "../parts/files.js";
import { identifyLive } from "../parts/live.js";
import { showStill } from "../parts/still.js";
import { button, field, heading } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { failure, loading, toast } from "../ui/states.js";

const SMALL_FACE = 16;
const MAX_PHOTOS = 100;
// Kept while the tab lives, for the way back from another page. The answers are asked for again, since a
// person may have been renamed or erased meanwhile.
const kept = { shots: [], shown: null, small: false };

const invitation = (choose) =>
  clickThrough(
    h(
      "div.dropzone",
      icon("identify"),
      h("h2", "Drop, paste or choose photos"),
      h("p.muted", "Every face gets a name, or an honest “unknown”."),
    ),
    choose,
  );

function whoIsIn(faces) {
  if (faces.length === 1) return named(caption(faces[0]));
  return faces.length
    ? `${faces.length} faces, ${faces.filter(({ subject }) => subject).length} named`
    : "No face";
}

/** Each photo's name, beside who is in it. They are asked about one after another. */
function reel(answerFor, show, signal) {
  let turn = Promise.resolve();
  return kept.shots.map((shot) => {
    const names = h("small", "…");
    const summarise = ({ faces }) => fill(names, whoIsIn(faces));
    turn = turn.then(() => signal.aborted || answerFor(shot).then(summarise, () => fill(names, "Not read")));
    const pressed = String(shot === kept.shown);
    return h("button.shot", { "aria-pressed": pressed, onclick: () => show(shot) }, named(shot.path), names);
  });
}

export function identify({ name, to, detail, signal: leaving, watch }) {
  const [shots, view, side, tools] = [h("div.reel"), h("div.stack"), h("div.stack"), h("div.row")];
  const scene = h("div.scene", view, side);
  const spoken = h("p.unseen", { role: "status" });
  const answers = new Map();
  const query = () => ({ min_face: kept.small ? SMALL_FACE : null });
  let current = new AbortController();

  function announce(faces) {
    const text = faces.map(caption).join(", ") || "No face";
    if (spoken.textContent !== text) fill(spoken, text);
  }

  function answerFor(shot) {
    if (!answers.has(shot))
      answers.set(
        shot,
        collectionClient(name, leaving).send("/identify", shot.file, { ...query(), explain: true }),
      );
    return answers.get(shot);
  }

  /** Ends what is on show, which turns the camera off, and starts `work`. */
  async function run(work, retry) {
    current.abort();
    const signal = AbortSignal.any([leaving, (current = new AbortController()).signal]);
    fill(side);
    fill(tools, kept.shown && clear, watch?.collection.framing !== "crops" && useWebcam);
    fill(shots, kept.shots.length > 1 && reel(answerFor, still, signal));
    try {
      await work({ api: collectionClient(name, signal), to, signal, view, side, announce });
    } catch (error) {
      if (!isAbort(error) && !signal.aborted) run(() => fill(view, h("div.card", failure(error, retry))));
    }
  }

  function still(shot) {
    kept.shown = shot;
    return run(async (parts) => {
      fill(view, h("div.card", loading("Identifying")));
      await showStill(parts, shot, { answer: answerFor(shot), query: query(), taught: afresh });
      // On a phone the answer stands under the photo.
      if (side.getBoundingClientRect().top > innerHeight / 2) scene.scrollIntoView();
    }, afresh);
  }

  function afresh() {
    answers.clear();
    if (kept.shown) still(kept.shown);
  }

  async function take(files) {
    if (files.length > MAX_PHOTOS) return toast(`Identify takes ${MAX_PHOTOS} photos at a time.`, "danger");
    answers.clear();
    kept.shots = files;
    await still(files[0]);
  }

  async function film(parts) {
    if (watch?.collection.framing === "crops") throw new Error(CROPS_ONLY);
    fill(view, h("div.card", loading("Waiting for the camera")));
    const camera = await openCamera(parts.signal);
    const freeze = button("Freeze and explain", async () => take([{ file: await camera.frame() }]));
    fill(tools, freeze, button("Stop the camera", rest));
    freeze.focus({ preventScroll: true });
    const keptDays = watch?.collection.keep_visits_days;
    await identifyLive({ ...parts, camera, options: query(), keptDays, freeze: () => freeze.click() });
  }

  function withoutPhotos(work, retry) {
    Object.assign(kept, { shots: [], shown: null });
    run(work, retry);
  }
  const live = () => withoutPhotos(film, live);
  const rest = () => withoutPhotos(() => fill(view, invitation(choose)));
  const useWebcam = button("Use the webcam", live, { icon: "camera" });
  const clear = button("Clear", rest);
  const choose = chooser("Choose photos", { multiple: true }, take, { tone: "primary", icon: "upload" });
  const onchange = ({ target }) => {
    kept.small = target.checked;
    if (view.querySelector("video")) live();
    else afresh();
  };
  const small = field(
    "Look for small faces",
    h("input", { type: "checkbox", checked: kept.small, onchange }),
  );

  acceptDrops(view, leaving, take);
  // The camera is asked for once, so that coming back shows the frame that was frozen.
  history.replaceState(null, "", to("identify"));
  if (detail === "live") live();
  else if (kept.shown) still(kept.shown);
  else rest();
  return [heading("Identify", "Photos are not stored.", small, tools, choose), shots, scene, spoken];
}
