// A photo or the camera's picture, with boxes round its faces.

import { serviceClient } from "../api.js";
import { h } from "../ui/dom.js";
import { imageOf } from "../ui/pictures.js";

const CUT_OUT_SIDE = 128;
const CUT_OUT_MARGIN = 1.3;

export const share = (part, whole = 1) => `${(100 * part) / whole}%`;

/** A box's place as shares of a picture of this size. A mirror moves the box, and leaves its text readable. */
export function placeOf(box, { width, height }, mirrored) {
  const left = mirrored ? width - box.x - box.width : box.x;
  return {
    left: share(left, width),
    top: share(box.y, height),
    width: share(box.width, width),
    height: share(box.height, height),
  };
}

async function isJpeg(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  return first === 0xff && second === 0xd8;
}

/**
 * `{image, width, height}`, in the frame that boxes are given in. Browsers cannot read every format, and
 * turn only a JPEG as the service does, so the service draws the rest.
 */
export async function photoOf(file, signal) {
  const alt = "The photo";
  const image = (await isJpeg(file)) && (await imageOf(file, alt).catch(() => null));
  if (image) return { image, width: image.naturalWidth, height: image.naturalHeight };
  const { jpeg, width, height } = await serviceClient(signal).send("/preview", file);
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  return { image: await imageOf(new Blob([bytes], { type: "image/jpeg" }), alt), width, height };
}

/** The photo under its `boxes`, which are elements. It fits the screen, and a small crop is not blown up. */
export function stage({ image, width, height }, boxes) {
  const maxWidth = `min(${width / height} * var(--tallest), ${3 * width}px)`;
  return h("div.backdrop", h("div.stage", { style: { maxWidth } }, image, boxes));
}

/** The face in `box`, as a small square picture. */
export function cutOut({ image, width }, box) {
  const scale = image.naturalWidth / width;
  const side = CUT_OUT_MARGIN * Math.max(box.width, box.height);
  const corner = [box.x + (box.width - side) / 2, box.y + (box.height - side) / 2];
  const source = [...corner, side, side].map((value) => value * scale);
  const canvas = h("canvas", { width: CUT_OUT_SIDE, height: CUT_OUT_SIDE });
  canvas.getContext("2d").drawImage(image, ...source, 0, 0, CUT_OUT_SIDE, CUT_OUT_SIDE);
  return h("span.picture.face", canvas);
}
