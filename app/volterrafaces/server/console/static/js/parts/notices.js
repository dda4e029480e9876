// What a collection's user must know on any page.

import { banner, prose } from "../ui/states.js";
import { linkButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { number } from "../ui/format.js";

const SHOWN_NAMES = 3;

function pendingText(pending) {
  const names = pending.slice(0, SHOWN_NAMES).map((name, index) => [index > 0 && ", ", named(name)]);
  const more = pending.length > SHOWN_NAMES && ` and ${number(pending.length - SHOWN_NAMES)} more`;
  return ["This engine cannot name ", names, more, " until it is trained again."];
}

export function notices({ watch, signal, to, page }) {
  const element = h("div.notices", { role: "status" });
  const toTraining = () => page !== "training" && linkButton("See training", to("training"));
  watch.follow(
    signal,
    ({ collection, error }) => [
      error?.message,
      collection.last_error,
      collection.erasure_pending,
      collection.pending,
    ],
    ([trouble, failed, erasing, pending]) =>
      fill(
        element,
        trouble && banner("danger", trouble),
        failed && banner("danger", ["The last training failed: ", prose(failed)], toTraining()),
        pending.length > 0 && banner("warning", pendingText(pending), toTraining()),
        erasing &&
          banner("info", "Erasure is under way. A training is removing the last traces of what was deleted."),
      ),
  );
  return element;
}
