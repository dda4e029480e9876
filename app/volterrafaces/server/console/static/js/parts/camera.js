// The webcam.

import { h } from "../ui/dom.js";

const CAUSES = {
  NotAllowedError: "The browser may not use the camera. Allow it in the address bar, then try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera cannot be read. Another program may be using it.",
};

export const CROPS_ONLY = "This collection holds face crops. The webcam needs a collection of photos.";

async function openStream() {
  if (!navigator.mediaDevices) throw new Error("Browsers offer the camera only over HTTPS or on localhost.");
  try {
    return await navigator.mediaDevices.getUserMedia({
      video: { facingMode: "user", width: 640, height: 480 },
    });
  } catch (error) {
    throw new Error(CAUSES[error.name] ?? `The camera did not start: ${error.message}`);
  }
}

/** A playing `video`, its `size()`, and `frame()` for a JPEG of it. The camera goes off when `signal` aborts. */
export async function openCamera(signal) {
  const stream = await openStream();
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) stop();
  signal.throwIfAborted();
  signal.addEventListener("abort", stop);
  const video = h("video", { playsinline: true, "aria-label": "The camera's picture" });
  Object.assign(video, { muted: true, srcObject: stream });
  await video.play();

  const canvas = h("canvas");
  const size = () => ({ width: video.videoWidth, height: video.videoHeight });
  function frame() {
    signal.throwIfAborted();
    if (!stream.active) throw new Error("The camera was disconnected.");
    Object.assign(canvas, size());
    canvas.getContext("2d").drawImage(video, 0, 0);
    return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
  }
  return { video, size, frame };
}
