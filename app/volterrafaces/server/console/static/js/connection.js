// Whether the service answers. A banner says so while it does not, and requests wait for its return.

import { fill } from "./ui/dom.js";
import { banner } from "./ui/states.js";

const SILENCE_MS = 4000;
export const UNREACHABLE = "The service does not answer.";
let shown = null;

/** Shows why the service cannot be used. With no `cause`, it can again. */
export function reportOutage(cause = null) {
  if (cause === shown) return;
  shown = cause;
  const words = [cause, " The console carries on by itself when it is back."];
  fill(document.getElementById("outage"), cause && banner("danger", words));
}

export const isAlive = () =>
  fetch("readyz", { cache: "no-store", signal: AbortSignal.timeout(SILENCE_MS) }).then(
    () => true,
    () => false,
  );

/** Waits for `reply`. A hung service never fails a request, so a late reply makes the console ask after it. */
export async function minding(reply) {
  let waiting = true;
  const timer = setInterval(async () => {
    const alive = await isAlive();
    if (waiting) reportOutage(alive ? null : UNREACHABLE);
  }, SILENCE_MS);
  try {
    return await reply;
  } finally {
    waiting = false;
    clearInterval(timer);
  }
}

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}
