// An upload's progress, and what became of each file that was not simply enrolled.

import { button } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { prose } from "../ui/states.js";
import { askForFace } from "./face-picker.js";
import { remarkOn } from "./remarks.js";

const LISTED = 1000;
const KINDS = [
  { status: "unsent", title: "Not sent", open: true },
  { status: "refused", title: "Refused", open: true },
  {
    status: "stored",
    title: "Enrolled, but worth a look",
    open: true,
    only: ({ face }) => face && remarkOn(face),
  },
  { status: "duplicate", title: "Already enrolled" },
  { status: "skipped", title: "Skipped" },
];

function row(uploads, entry) {
  const { file, path, person, status, boxes, detail } = entry;
  if (status === "stored") return h("li", named(path), h("span", remarkOn(entry.face)));
  if (status === "duplicate")
    return h("li", named(path), h("span", "Stored for ", named(entry.face.subject)));
  if (status !== "refused" || !(boxes?.length > 1)) return h("li", named(path), h("span", prose(detail)));
  const choose = () =>
    askForFace(file, boxes, person.name, (box) => uploads.send([Object.assign(entry, { box })]));
  return h(
    "li",
    named(path),
    h("span", `The photo shows ${boxes.length} faces.`),
    button("Choose the face", choose),
  );
}

/** One kind's list. Rows are added and removed one by one, so that a button stays under the pointer. */
function listing(uploads, { status, title, open, only = Boolean }) {
  const [summary, list] = [h("summary"), h("ul.outcomes")];
  const rows = new Map();
  let all = [];
  const again =
    status === "unsent" &&
    h(
      "div.row",
      button("Send them again", () => uploads.send(all)),
    );
  const element = h(`details.${status}`, { open }, summary, list, again);
  function show(candidates = []) {
    const entries = (all = candidates.filter(only));
    const listed = new Set(entries.slice(0, LISTED));
    for (const [entry, line] of rows) if (!listed.has(entry) && rows.delete(entry)) line.remove();
    for (const entry of listed) if (!rows.has(entry)) rows.set(entry, list.appendChild(row(uploads, entry)));
    const unlisted = entries.length > LISTED && ` (the first ${number(LISTED)} are listed)`;
    fill(summary, `${title}: ${number(entries.length)}`, unlisted);
    element.hidden = !entries.length;
  }
  return { element, show };
}

/** All of `uploads`, or only the part that is `subject`'s. `links` are offered at the end. */
export function uploadResults({ watch, signal }, uploads, { subject, links } = {}) {
  const isShown = ({ person }) => !subject || person?.id === subject.id;
  const [title, summary, progress] = [h("h2"), h("p.muted"), h("progress", { "aria-label": "Files sent" })];
  const stop = button("Stop", () => uploads.stop());
  const onward = h(
    "div.row",
    links,
    button("Clear", () => uploads.clear(isShown)),
  );
  const lists = KINDS.map((kind) => listing(uploads, kind));
  const head = h("div.heading", h("div", { role: "status" }, title, summary), stop, onward);
  const element = h(
    "section.card.stack",
    { hidden: true },
    head,
    progress,
    lists.map((list) => list.element),
  );

  function show() {
    const entries = uploads.entries.filter(isShown);
    const kinds = Object.groupBy(entries, ({ status }) => status);
    const tally = (status) => kinds[status]?.length ?? 0;
    const [busy, done] = [tally("waiting") > 0, entries.length - tally("waiting")];
    const orphans = subject ? 0 : uploads.orphans;
    const sum = (field) => entries.reduce((total, entry) => total + (entry[field] ?? 0), 0);
    const words = uploads.destination.words({
      added: sum("added"),
      unfit: sum("unfit"),
      stored: tally("stored"),
      duplicate: tally("duplicate"),
      refused: tally("refused"),
    });
    fill(title, busy ? `${words.doing}: ${number(done)} of ${count(entries.length, "file")}` : words.done);
    fill(
      summary,
      words.summary,
      orphans > 0 && ` · ${number(orphans)} left out, as their person was deleted or merged`,
    );
    Object.assign(progress, { max: entries.length || 1, value: done, hidden: !busy });
    KINDS.forEach(({ status }, index) => lists[index].show(kinds[status]));
    [element.hidden, stop.hidden, onward.hidden] = [!entries.length && !orphans, !busy, busy];
  }

  // Nothing is shown before the deleted are dropped, and they are looked for again whenever people go.
  let people = Infinity;
  async function renew(now) {
    const fewer = now < people;
    people = now;
    if (fewer) await uploads.forgetTheDeleted();
    uploads.addEventListener("change", show, { signal });
    show();
  }
  watch.follow(signal, ({ collection }) => collection.subject_count, renew);
  return element;
}
