// What a collection's user must know on any page.

import { may, session } from "../session.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { banner, prose, toast } from "../ui/states.js";

const SHOWN_NAMES = 3;
// What is dismissed elsewhere stays in view on these pages.
const OWNERS_PAGES = ["training", "settings"];

/** A banner that stays until it is dismissed, and comes back when its `occasion` is another. */
function lasting({ page }, topic, occasion, tone, text, action) {
  if (OWNERS_PAGES.includes(page)) return banner(tone, text, action);
  const key = `volterrafaces.dismissed:${location.pathname}:${topic}`;
  if (localStorage.getItem(key) === occasion) return null;
  const dismiss = () => {
    localStorage.setItem(key, occasion);
    element.remove();
  };
  const element = banner(
    tone,
    text,
    action,
    button("Dismiss this notice", dismiss, { icon: "close", iconOnly: true }),
  );
  return element;
}

function missingFiles(place, { missing, command }) {
  const text = [
    `The service lacks ${missing.join(" and ")}, so it finds fewer faces and hybrid is not available. Run this where it runs: `,
    h("code", command),
  ];
  return lasting(place, "files", missing.join(), "warning", text);
}

function hybridOffer(place) {
  const { api, watch } = place;
  const useHybrid = async () => {
    await api.patch("", { engine: "hybrid" });
    toast("Switched to hybrid. The current model answers until the training is done.");
    await watch.refresh();
  };
  const text = "The hybrid engine is available, and names far more people in everyday photos.";
  const action = may("admin") && button("Switch to hybrid", useHybrid);
  return lasting(place, `hybrid:${watch.collection.id}`, "offered", "info", text, action);
}

function pendingText(pending) {
  const names = pending.slice(0, SHOWN_NAMES).map((name, index) => [index > 0 && ", ", named(name)]);
  const more = pending.length > SHOWN_NAMES && ` and ${number(pending.length - SHOWN_NAMES)} more`;
  return ["This engine cannot name ", names, more, " until it is trained again."];
}

function erasure(place, { id, erasure_pending, erased_at }) {
  if (erasure_pending)
    return banner(
      "info",
      "Erasure is under way. A training is removing the last traces of what was deleted.",
    );
  const text =
    erased_at && `Erasure complete, ${moment(erased_at)}. The service holds no trace of what was deleted.`;
  return text && lasting(place, `erasure:${id}`, erased_at, "done", text);
}

function aboutCollection(place) {
  const { watch, to, page } = place;
  const { last_error, pending, advice } = watch.collection;
  const toTraining = () => page !== "training" && linkButton("See training", to("training"));
  return [
    watch.error && banner("danger", watch.error.message),
    last_error && banner("danger", prose(last_error), toTraining()),
    pending.length > 0 && banner("warning", pendingText(pending), toTraining()),
    erasure(place, watch.collection),
    advice && !session.me.networks.missing.length && hybridOffer(place),
  ];
}

export function notices(place) {
  const { watch, signal } = place;
  const element = h("div.notices", { role: "status" });
  function show() {
    const { networks } = session.me;
    // A hybrid collection's own error gives the command already.
    const lacking = networks.missing.length > 0 && !watch?.collection.last_error?.includes(networks.command);
    fill(element, watch && aboutCollection(place), lacking && missingFiles(place, networks));
  }
  const causes = ({ collection: c, error }) => [
    error?.message,
    c.last_error,
    c.erasure_pending,
    c.erased_at,
    c.pending,
    c.advice,
    session.me.networks,
  ];
  if (watch) watch.follow(signal, causes, show);
  else show();
  return element;
}
