// The visits that a collection keeps.

import { caption } from "../parts/answers.js";
import { nameFaces } from "../parts/group.js";
import { may } from "../session.js";
import { button, heading, linkButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h, named } from "../ui/dom.js";
import { count, duration, moment } from "../ui/format.js";
import { listOf, pager } from "../ui/pager.js";
import { thumbnail, unsortedThumbnail } from "../ui/pictures.js";
import { empty } from "../ui/states.js";

const PAGE = 50;

function line({ api, to }, visit, changed) {
  const { subject_id, face_id, started_at, ended_at } = visit;
  const who = named(caption(visit));
  const unnamed = face_id && !subject_id;
  return h(
    "li.row.tight",
    unnamed ? unsortedThumbnail(api, face_id) : thumbnail(api, null),
    h(
      "div",
      h("strong", subject_id ? h("a", { href: to("people", subject_id) }, who) : who),
      h("small", `${moment(started_at)} · ${duration(new Date(ended_at) - new Date(started_at))}`),
    ),
    unnamed && button("This is…", () => nameFaces(api, [face_id], changed)),
  );
}

function eraseLog(api, done) {
  ask({
    title: "Erase all visits?",
    body: h("p", "The visits, and the faces of unknown ones, are erased for good."),
    verb: "Erase",
    tone: "danger",
    action: () => api.delete("/visits").then(done),
  });
}

/** With a `subject`, only that person's. */
export function visits(place, subject) {
  const { api, watch, signal, to } = place;
  const days = watch.collection.keep_visits_days;
  const none = () =>
    days
      ? empty("visits", "No visits yet", [
          "They come from the live view, or from ",
          h("code", "volterrafaces watch"),
          ".",
        ])
      : empty(
          "visits",
          "Visits are not kept",
          "Nothing that a camera sees is stored, unless an admin sets how long to keep visits.",
          may("admin") && linkButton("See settings", to("settings")),
        );
  const list = pager({
    load: (cursor) => api.get("/visits", { subject_id: subject?.id, cursor, limit: PAGE }),
    show: listOf("ul.card.log", (visit) => line(place, visit, list.reload)),
    none,
  });
  watch.onPoll(signal, list.renew);
  const title = subject ? ["Visits of ", named(subject.name)] : "Visits";
  const erase =
    days && !subject && button("Erase all", () => eraseLog(api, list.reload), { tone: "caution" });
  return [
    heading(title, days && `Newest first. Each is kept for ${count(days, "day")}.`, erase),
    list.element,
  ];
}
