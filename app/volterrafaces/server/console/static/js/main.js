// Signs in, then shows the page that the address names.

import { collectionClient, collectionNames, isAbort, service } from "./api.js";
import { pagesFor } from "./pages.js";
import { notices } from "./parts/notices.js";
import { currentRoute, go, link } from "./routes.js";
import { adoptLinkedKey, forget, may, remember, session, takeFarewell } from "./session.js";
import { sidebar, skipLink } from "./shell.js";
import { fill, h } from "./ui/dom.js";
import { failure, loading } from "./ui/states.js";
import { noCollection } from "./views/collections.js";
import { signIn } from "./views/sign-in.js";
import { Watch } from "./watch.js";

// Stands for the collection in an address while there is none.
const NONE = "-";
const root = document.getElementById("app");
let visit = new AbortController();
let watch = null;
let names = [];

async function chooseCollection(wanted) {
  if (session.me.collection) names = [session.me.collection];
  else if (!may("write")) names = [wanted ?? "default"];
  else if (!names.includes(wanted)) names = await collectionNames();
  return [wanted, "default"].find((name) => names.includes(name)) ?? names[0];
}

async function watchOver(name) {
  if (watch?.name !== name) {
    watch?.stop();
    watch = name && may("write") ? new Watch(name) : null;
  }
  await watch?.refresh();
  if (watch?.error?.status === 404) names = [];
  if (watch?.error) throw watch.error;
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
  document.title = `${page.title} · Volterrafaces`;
  try {
    const name = await chooseCollection(route.collection);
    signal.throwIfAborted();
    const detail = name === route.collection ? route.detail : undefined;
    const to = (...parts) => link(name ?? NONE, ...parts);
    history.replaceState(null, "", to(page.id, detail));
    fill(root, skipLink(main), sidebar({ name, names, pages, page, to }), main);
    if (picking) document.getElementById("collection").focus();
    await watchOver(name);
    signal.throwIfAborted();
    const place = {
      name,
      names,
      detail,
      signal,
      watch,
      to,
      page: page.id,
      api: collectionClient(name, signal),
    };
    const content = name || page.id === "keys" ? await page.view(place) : noCollection();
    fill(main, watch && notices(place), content);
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
start();
