// Pictures from the API. They need the key, so each is fetched as a blob, once it is near the screen.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

// Behind HTTP/2 a browser sets no limit of its own, and a grid would take all the service's places.
const AT_ONCE = 4;
const loaders = new WeakMap();
const waiting = [];
let running = 0;

/** An image of the blob. Its URL is released as soon as the browser has read it. */
export async function imageOf(blob, alt) {
  const image = h("img", { alt, src: URL.createObjectURL(blob) });
  try {
    await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject }));
    return image;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

async function drain() {
  if (running === AT_ONCE) return;
  running++;
  while (waiting.length) {
    const frame = waiting.shift();
    if (frame.isConnected) await loaders.get(frame)();
    else nearScreen.observe(frame);
  }
  running--;
}

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      waiting.push(target);
      drain();
    }
  },
  { rootMargin: "300px" },
);

/** A frame that shows the blob that `fetchBlob` gives, or else what `fallback(error)` does. */
export function picture(kind, alt, fetchBlob, fallback = () => icon("warning")) {
  const frame = h(`span.picture.${kind}`, { "aria-busy": "true" });
  loaders.set(frame, async () => {
    try {
      fill(frame, await imageOf(await fetchBlob(), alt));
    } catch (error) {
      fill(frame, fallback(error));
    }
    frame.ariaBusy = null;
  });
  nearScreen.observe(frame);
  return frame;
}

const small = (api, path, alt) => picture("face", alt, () => api.get(`${path}/thumbnail`, { size: 224 }));

export const thumbnail = (api, faceId, alt = "") =>
  faceId ? small(api, `/faces/${faceId}`, alt) : h("span.picture.face", icon("person"));

export const unsortedThumbnail = (api, faceId) => small(api, `/unsorted/${faceId}`, "");
