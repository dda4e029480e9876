// Streams the camera to the service's visit tracker, and opens the stream again whenever it breaks.

import { isAlive, minding, reportOutage, sleep, UNREACHABLE } from "../connection.js";
import { ApiError, isOutage } from "../errors.js";
import { session, signOut } from "../session.js";

const FRAME_MS = 100;
const RETRY_MS = 1000;
// This many sockets that never open, while the service answers requests, are something else's doing.
const REFUSALS = 3;
const BLOCKED = "The live view needs a WebSocket, and a proxy in front of the service does not pass it on.";

/** A socket whose `next()` gives its messages in turn, and then null. */
function connect(path, greeting, signal) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  const messages = new ReadableStream({
    start(queue) {
      socket.onopen = () => socket.send(JSON.stringify(greeting));
      socket.onmessage = ({ data }) => queue.enqueue(JSON.parse(data));
      socket.onclose = () => queue.close();
    },
  }).getReader();
  signal.addEventListener("abort", () => socket.close());
  return {
    send: (frame) => socket.readyState === WebSocket.OPEN && socket.send(frame),
    next: async () => (await minding(messages.read())).value ?? null,
  };
}

/** One frame is in flight at a time. Says whether the socket ever opened. */
async function stream(socket, { camera, signal }, hear) {
  let [opened, rested] = [false, null];
  for (let message; (message = await socket.next()); opened = true) {
    signal.throwIfAborted();
    if (message.type === "error") throw new ApiError(message.status, message);
    reportOutage(null);
    hear(message);
    if (message.type === "decided" || message.type === "ended") continue;
    await rested;
    while (document.hidden) await sleep(RETRY_MS, signal);
    rested = sleep(FRAME_MS);
    socket.send(await camera.frame());
  }
  return opened;
}

/** Gives `hear` each message of the tracker, and `{type: "broken"}`. Runs until `signal` aborts. */
export async function track({ api, camera, signal, options }, hear) {
  for (let refusals = 0; refusals < REFUSALS; await sleep(RETRY_MS, signal)) {
    const attempt = new AbortController();
    const greeting = { key: session.key, ...options };
    const socket = connect(`${api.base}/watch`, greeting, AbortSignal.any([signal, attempt.signal]));
    try {
      const opened = await stream(socket, { camera, signal }, hear);
      signal.throwIfAborted();
      const alive = await isAlive();
      refusals = alive && !opened ? refusals + 1 : 0;
      if (!alive) reportOutage(UNREACHABLE);
    } catch (error) {
      if (error.status === 401) signOut(error.message);
      if (!isOutage(error)) throw error;
      // The service ends a socket that a hidden tab has left idle, which is no outage.
      if (error.status !== 408) reportOutage(error.message);
    } finally {
      attempt.abort();
    }
    hear({ type: "broken" });
  }
  throw new Error(BLOCKED);
}
