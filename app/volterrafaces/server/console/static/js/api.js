// The HTTP API. Every address is relative, so the console works under any sub-path.

import { isAlive, minding, reportOutage, sleep, UNREACHABLE } from "./connection.js";
import { ApiError, isAbort, isOutage } from "./errors.js";
import { session, signOut } from "./session.js";

const RETRY_MS = 1000;
// A request that fails this often while the service answers others is itself the cause.
const BREAKS = 3;
// The service is well, and the request changed nothing: it is only to be sent again.
const NOT_YET = ["overloaded", "grouping_unfinished"];

async function refusal(response) {
  const ours = response.headers.get("content-type") === "application/problem+json";
  const detail = `A proxy in front of the service answered with status ${response.status}.`;
  return new ApiError(response.status, ours ? await response.json() : { code: "proxy", detail });
}

async function exchange(url, options) {
  try {
    const response = await fetch(url, options);
    if (!response.ok) throw await refusal(response);
    if (response.status === 204) return null;
    return await (response.headers.get("content-type") === "application/json"
      ? response.json()
      : response.blob());
  } catch (error) {
    if (isAbort(error) || error instanceof ApiError) throw error;
    throw new ApiError(0, { code: "unreachable", detail: UNREACHABLE });
  }
}

/** Sends until the service answers. After an outage, that is safe only if it is `repeatable`. */
async function persist(url, options, repeatable) {
  for (let breaks = 0; ;) {
    try {
      const reply = await minding(exchange(url, options));
      reportOutage(null);
      return reply;
    } catch (error) {
      if (isAbort(error)) throw error;
      if (error.status === 401 && session.me) signOut(error.message);
      if (!isOutage(error)) reportOutage(null);
      if (!isOutage(error) || !(repeatable || NOT_YET.includes(error.code))) throw error;
      if (error.status === 0 && (await isAlive())) breaks++;
      else if (!NOT_YET.includes(error.code)) reportOutage(error.message);
      if (breaks === BREAKS) throw new Error("The connection broke each time that this was sent.");
    }
    await sleep(RETRY_MS * (1 + Math.random()), options.signal);
  }
}

function request(method, path, { query = {}, body, signal, repeatable, collectionId }) {
  const given = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  // A header holds bytes, and the configured admin key may be any text.
  const headers = {
    Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(session.key))}`,
  };
  if (collectionId) headers["X-Collection-ID"] = collectionId;
  if (body?.constructor === Object) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  return persist(given.size ? `${path}?${given}` : path, { method, headers, body, signal }, repeatable);
}

/** Calls under `base`. An aborted `signal` drops their replies. `get` and `send` outlast an outage. */
export function client(base, signal, collectionId) {
  const call = (method, path, options) => request(method, base + path, { ...options, signal, collectionId });
  return {
    base,
    get: (path, query) => call("GET", path, { query, repeatable: true }),
    /** A POST that does no harm if it arrives twice. */
    send: (path, body, query) => call("POST", path, { body, query, repeatable: true }),
    post: (path, body, query) => call("POST", path, { body, query }),
    patch: (path, body) => call("PATCH", path, { body }),
    delete: (path, query) => call("DELETE", path, { query }),
  };
}

export const service = client("v1");
export const serviceClient = (signal) => client("v1", signal);
/** With the collection's `id`, a later one of the same name refuses the calls. */
export const collectionClient = (name, signal, id) =>
  client(`v1/collections/${encodeURIComponent(name)}`, signal, id);

/** A whole list, page by page. */
export async function everything(api, path) {
  const items = [];
  let cursor;
  do {
    const page = await api.get(path, { limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** An upload of which every file was rejected is refused as a whole. This gives it the shape of any other. */
export const withRejections = (reply) =>
  reply.catch((error) => {
    if (!error.problem?.rejected) throw error;
    return { faces: [], rejected: error.problem.rejected, problem: error.problem };
  });

/** Enrolls files as one person, `{subject}` or `{subject_id}`. A rejection's `filename` is its file's index. */
export function enroll(api, owner, files, box) {
  const form = new FormData();
  for (const [field, value] of Object.entries(owner)) form.append(field, value);
  if (box) form.append("box", [box.x, box.y, box.width, box.height].join());
  files.forEach((file, index) => form.append("file", file, String(index)));
  return withRejections(api.send("/faces", form));
}
