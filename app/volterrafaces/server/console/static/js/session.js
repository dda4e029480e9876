// The key, kept for the life of the tab, and what it may do.

import { decoded } from "./routes.js";

const ROLES = ["identify", "write", "admin"];
// Two services may share an origin under different sub-paths.
const KEY = `volterrafaces.key:${location.pathname}`;
const FAREWELL = `volterrafaces.farewell:${location.pathname}`;

export const session = { key: sessionStorage.getItem(KEY), me: null };

export function remember(me) {
  session.me = me;
  sessionStorage.setItem(KEY, session.key);
}

export function forget() {
  session.key = null;
  sessionStorage.removeItem(KEY);
}

/** Takes the key from a `#key=` link and out of the address bar. Says whether there was one. */
export function adoptLinkedKey() {
  const linked = location.hash.match(/^#key=(.*)/);
  if (!linked) return false;
  history.replaceState(null, "", location.pathname + location.search);
  session.key = decoded(linked[1]);
  sessionStorage.setItem(KEY, session.key);
  return true;
}

/** Reloading leaves no name or picture behind in the page. */
export function signOut(reason = "") {
  forget();
  sessionStorage.setItem(FAREWELL, reason);
  location.reload();
}

export function takeFarewell() {
  const reason = sessionStorage.getItem(FAREWELL);
  sessionStorage.removeItem(FAREWELL);
  return reason;
}

export const may = (role) => ROLES.indexOf(session.me.role) >= ROLES.indexOf(role);
export const ownsService = () => may("admin") && !session.me.collection;
