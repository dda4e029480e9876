// Identifying an upload or the webcam.

import { isAbort } from "../api.js";
import { answerCard, caption, evidence, placeOf } from "../parts/answers.js";
import { CROPS_ONLY, openCamera } from "../parts/camera.js";
import { acceptDrops, chooser } from "../parts/files.js";
import { identifyLive } from "../parts/live.js";
import { button, field, heading } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { imageOf } from "../ui/pictures.js";
import { empty, failure, loading } from "../ui/states.js";

const SMALL_FACE = 40;

/** The picture with its boxes, and one face's answer at the side. */
async function identifyStill({ api, to, signal, view, side, announce, query }, file) {
  fill(view, h("div.card", loading("Identifying")));
  const asked = query();
  const [{ faces }, image] = await Promise.all([
    api.post("/identify", file, { ...asked, explain: true }),
    // The service reads formats that a browser does not, such as HEIC and PGM.
    imageOf(file, "The photo to identify").catch(() => null),
  ]);
  signal.throwIfAborted();
  announce(faces);

  const choose = (index) => {
    boxes.forEach((box, each) => (box.ariaPressed = String(each === index)));
    fill(side, answerCard(faces[index], to, evidence(api, file, faces[index], index, asked)));
  };
  const boxes = faces.map((face, index) => {
    const onclick = () => choose(index);
    if (!image) return h("button.button", { onclick }, named(caption(face)));
    const style = placeOf(face, image.naturalWidth, image.naturalHeight);
    const low = face.box.y + face.box.height > 0.95 * image.naturalHeight && "low";
    return h(
      `button.box.${face.decision}`,
      { onclick, style, class: low },
      h("span.tag", named(caption(face))),
    );
  });
  if (image) {
    // A tall picture must fit the screen, and a small crop is not blown up to fill it.
    const maxWidth = `min(${(72 * image.naturalWidth) / image.naturalHeight}vh, ${3 * image.naturalWidth}px)`;
    fill(view, h("div.backdrop", h("div.stage", { style: { maxWidth } }, image, boxes)));
  } else {
    fill(view, h("div.card", empty("info", "No preview", "The browser cannot show this format.", boxes)));
  }
  if (faces.length > 1) view.append(h("p.muted", `${faces.length} faces. Choose one to see its candidates.`));
  if (faces.length) choose(0);
  else
    fill(
      side,
      h("div.card", empty("identify", "No face found", "Try a more frontal photo, or look for small faces.")),
    );
}

const invitation = () =>
  h(
    "div.dropzone",
    icon("identify"),
    h("h2", "Drop or paste a photo"),
    h("p.muted", "Every face in it gets a name, or an honest “unknown”."),
  );

export function identify({ api, to, detail, signal: leaving, watch }) {
  const [view, side, tools] = [h("div.stack", invitation()), h("div.stack"), h("div.row")];
  const spoken = h("p.unseen", { role: "status" });
  const small = h("input", { type: "checkbox", onchange: () => again?.() });
  let current = new AbortController();
  let again = null;

  function announce(faces) {
    const text = faces.map(caption).join(", ") || "No face";
    if (spoken.textContent !== text) fill(spoken, text);
  }
  const query = () => ({ min_face: small.checked ? SMALL_FACE : null });

  /** Ends what is on show, which turns the camera off, and starts `work`. */
  async function run(work) {
    current.abort();
    const signal = AbortSignal.any([leaving, (current = new AbortController()).signal]);
    again = null;
    fill(side);
    fill(tools, watch?.collection.framing !== "crops" && useWebcam);
    try {
      await work({ api, to, signal, view, side, announce, query });
    } catch (error) {
      if (isAbort(error) || signal.aborted) return;
      run(() =>
        fill(
          view,
          h(
            "div.card",
            failure(error, () => run(work)),
          ),
        ),
      );
    }
  }

  function still(file) {
    run((scene) => identifyStill(scene, file));
    again = () => still(file);
  }

  async function live(scene) {
    if (watch?.collection.framing === "crops") throw new Error(CROPS_ONLY);
    fill(view, h("div.card", loading("Waiting for the camera")));
    const camera = await openCamera(scene.signal);
    const freeze = button("Freeze and explain", async () => still(await camera.frame()));
    fill(tools, freeze, button("Stop the camera", rest));
    freeze.focus({ preventScroll: true });
    await identifyLive({ ...scene, camera });
  }

  const rest = () => run(() => fill(view, invitation()));
  const useWebcam = button("Use the webcam", () => void run(live), { icon: "camera" });
  const take = ([{ file }]) => still(file);
  const paste = ({ clipboardData: { files } }) => files.length && still(files[0]);
  acceptDrops(view, leaving, take);
  addEventListener("paste", paste, { signal: leaving });
  if (detail === "live") run(live);
  else rest();

  const choose = chooser("Choose a photo", {}, take, { tone: "primary", icon: "upload" });
  return [
    heading(
      "Identify",
      "Nothing that you identify is stored.",
      field("Look for small faces", small),
      tools,
      choose,
    ),
    h("div.scene", view, side),
    spoken,
  ];
}
