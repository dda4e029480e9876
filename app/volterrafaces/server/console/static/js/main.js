// Signs in, then shows the page that the address names.

import { collectionClient, service } from "./api.js";
import { exists, refreshNames, usualName } from "./directory.js";
import { isAbort } from "./errors.js";
import { pagesFor } from "./pages.js";
import { refuseStrayDrops } from "./parts/files.js";
import { notices } from "./parts/notices.js";
import { currentRoute, go, link } from "./routes.js";
import { adoptLinkedKey, forget, may, remember, session, takeFarewell } from "./session.js";
import { sidebar, skipLink } from "./shell.js";
import { ignoreStrayClicks } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";
import { failure, loading } from "./ui/states.js";
import { noCollection } from "./views/collections.js";
import { signIn } from "./views/sign-in.js";
import { Watch } from "./watch.js";

const root = document.getElementById("app");
let visit = new AbortController();
let watch = null;
let lastPage = null;

/** Follows the collection, if there is one of that name, and says whether there is. */
async function watchOver(name, signal) {
  const present = Boolean(name) && (await exists(name));
  signal.throwIfAborted();
  if (!present || watch?.name !== name) {
    watch?.stop();
    watch = present && may("write") ? new Watch(name) : null;
  }
  await watch?.refresh();
  signal.throwIfAborted();
  if (watch?.error?.status === 404) {
    watch = null;
    await refreshNames();
    return false;
  }
  if (watch?.error) throw watch.error;
  // A page must not outlive its collection, nor pass to another that took its name.
  const identity = ({ collection, error }) => error?.status !== 404 && collection.id;
  const first = watch?.collection.id;
  watch?.follow(signal, identity, (id) => id !== first && go());
  return present;
}

async function showPage() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const route = currentRoute();
  const pages = pagesFor();
  const page = pages.find(({ id }) => id === route.page) ?? pages[0];
  const main = h("main", { tabindex: -1 }, loading());
  // The arrow keys change a closed list at each press, so it must keep the focus.
  const picking = document.activeElement.id === "collection";
  const from = lastPage;
  lastPage = page.id;
  document.title = `${page.title} · Volterrafaces`;
  try {
    const name = route.collection ?? (await usualName());
    signal.throwIfAborted();
    const detail = route.collection && route.detail;
    const to = (...parts) => link(name, ...parts);
    history.replaceState(null, "", to(page.id, detail));
    fill(root, skipLink(main), sidebar({ name, pages, page, to, signal }), main);
    if (picking) document.getElementById("collection").focus();
    const present = await watchOver(name, signal);
    const api = collectionClient(name, signal, watch?.collection.id);
    const place = { name, detail, signal, watch, to, from, api, page: page.id };
    const content = present || page.serviceWide ? await page.view(place) : noCollection(name);
    signal.throwIfAborted();
    fill(main, notices(place), content);
    if (!picking) (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch (error) {
    if (isAbort(error) || signal.aborted) return;
    if (!main.isConnected) fill(root, main);
    fill(
      main,
      failure(error, () => go()),
    );
  }
}

async function enter(key) {
  session.key = key;
  remember(await service.get("/me"));
  showPage();
}

async function start() {
  adoptLinkedKey();
  if (!session.key) return fill(root, signIn(enter, takeFarewell()));
  fill(root, loading());
  try {
    await enter(session.key);
  } catch (error) {
    if (error.status !== 401) return fill(root, h("main", failure(error, start)));
    forget();
    fill(root, signIn(enter, error.message));
  }
}

addEventListener("hashchange", () => {
  if (adoptLinkedKey()) location.reload();
  else if (session.me) showPage();
});
// Leaving a page cancels its requests, which is no fault.
addEventListener("unhandledrejection", (event) => isAbort(event.reason) && event.preventDefault());
ignoreStrayClicks();
refuseStrayDrops();
start();
