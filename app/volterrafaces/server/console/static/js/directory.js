// Which collections there are.

import { collectionClient, everything, service } from "./api.js";
import { isCollectionName } from "./routes.js";
import { may, session } from "./session.js";
import { h } from "./ui/dom.js";

let names = [];
// Those that a key which cannot list has been seen to reach.
const reached = new Set();

export const canList = () => may("write") || Boolean(session.me.collection);
export const knownNames = () => names;

export async function refreshNames() {
  if (session.me.collection) names = [session.me.collection];
  else if (may("write")) names = (await everything(service, "/collections")).map(({ name }) => name);
  return names.sort((a, b) => a.localeCompare(b));
}

/** A key that may only identify can ask nothing else, so it asks about a blank picture. */
async function answers(name) {
  const canvas = h("canvas", { width: 64, height: 64 });
  canvas.getContext("2d");
  const blank = await new Promise((resolve) => canvas.toBlob(resolve));
  const refusal = await collectionClient(name)
    .send("/identify", blank)
    .catch((error) => error);
  if (refusal.code !== "collection_not_found") reached.add(name);
  return reached.has(name);
}

export async function exists(name) {
  if (!isCollectionName(name)) return false;
  if (!canList()) return reached.has(name) || answers(name);
  return names.includes(name) || (await refreshNames()).includes(name);
}

/** The collection for an address that names none. */
export async function usualName() {
  if (!canList()) return "default";
  return (await refreshNames()).includes("default") ? "default" : names[0];
}
