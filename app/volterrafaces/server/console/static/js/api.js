// The HTTP API. Every address is relative, so the console works under any sub-path.

import { session, signOut } from "./session.js";

const ATTEMPTS = 5;

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail);
    Object.assign(this, { status, code: problem.code, problem });
  }
}

export const isAbort = (error) => error.name === "AbortError";

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

async function send(url, options) {
  try {
    return await fetch(url, options);
  } catch (error) {
    if (isAbort(error)) throw error;
    throw new ApiError(0, { code: "unreachable", detail: "The service does not answer. Is it running?" });
  }
}

async function refusal(response) {
  const ours = response.headers.get("content-type") === "application/problem+json";
  const detail = `A proxy in front of the service answered with status ${response.status}.`;
  return new ApiError(response.status, ours ? await response.json() : { code: "proxy", detail });
}

async function request(method, path, { query = {}, body, signal }) {
  const given = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  // A header holds bytes, and the configured admin key may be any text.
  const headers = {
    Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(session.key))}`,
  };
  if (body?.constructor === Object) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  for (let attempt = 1; ; attempt++) {
    const response = await send(given.size ? `${path}?${given}` : path, { method, headers, body, signal });
    if (response.ok) {
      if (response.status === 204) return null;
      return response.headers.get("content-type") === "application/json" ? response.json() : response.blob();
    }
    const error = await refusal(response);
    if (error.status === 401 && session.me) signOut(error.message);
    // A request that was shed never ran, so even a write is safe to send again.
    const repeatable = error.code === "overloaded" || (error.status === 503 && method === "GET");
    if (!repeatable || attempt === ATTEMPTS) throw error;
    await sleep((Number(response.headers.get("retry-after")) || 1) * (1000 + 500 * Math.random()), signal);
  }
}

/** Calls under `base`. An aborted `signal` drops their replies. */
export function client(base, signal) {
  return {
    base,
    get: (path, query) => request("GET", base + path, { query, signal }),
    post: (path, body, query) => request("POST", base + path, { body, query, signal }),
    patch: (path, body) => request("PATCH", base + path, { body, signal }),
    delete: (path) => request("DELETE", base + path, { signal }),
  };
}

export const service = client("v1");
export const collectionClient = (name, signal) =>
  client(`v1/collections/${encodeURIComponent(name)}`, signal);

export async function collectionNames() {
  const names = [];
  let cursor;
  do {
    const page = await service.get("/collections", { limit: 1000, cursor });
    names.push(...page.items.map((collection) => collection.name));
    cursor = page.next_cursor;
  } while (cursor);
  return names.sort((a, b) => a.localeCompare(b));
}

/** Enrolls files as one person, `{subject}` or `{subject_id}`. A rejection's `filename` is its file's index. */
export async function enroll(api, owner, files, pick) {
  const form = new FormData();
  for (const [field, value] of Object.entries(owner)) form.append(field, value);
  files.forEach((file, index) => form.append("file", file, String(index)));
  try {
    return await api.post("/faces", form, { pick });
  } catch (error) {
    if (!error.problem?.rejected) throw error;
    return { faces: [], rejected: error.problem.rejected };
  }
}
