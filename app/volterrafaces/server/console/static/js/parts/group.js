// A group of unsorted faces. What is done to it is done to the ticked ones, which is how it is split.

import { button } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { unsortedThumbnail } from "../ui/pictures.js";
import { toast } from "../ui/states.js";
import { samples } from "./corrections.js";
import { askForPerson, ownerOf } from "./person-picker.js";

const AT_FIRST = 16;
const AT_A_TIME = 100;
const IN_A_DIALOG = 4;
const A_REQUEST = 10_000;

const strip = (api, ids) =>
  h(
    "div.strip",
    ids.slice(0, IN_A_DIALOG).map((id) => unsortedThumbnail(api, id)),
  );

async function postAll(api, path, ids, fields) {
  for (let from = 0; from < ids.length; from += A_REQUEST)
    await api.post(path, { face_ids: ids.slice(from, from + A_REQUEST), ...fields });
}

async function assign(api, ids, person, done) {
  await postAll(api, "/unsorted/assign", ids, ownerOf(person));
  toast([`Enrolled ${count(ids.length, "face")} as `, named(person.name), "."]);
  await done();
}

/** Asks whose the unsorted faces are, and makes them that person's. */
export async function nameFaces(api, ids, done) {
  const title = ids.length === 1 ? "Who is this?" : `Whose are these ${number(ids.length)} faces?`;
  const person = await askForPerson(api, { title, intro: strip(api, ids), orNew: true });
  if (person) await assign(api, ids, person, done);
}

function dismiss(api, ids, done) {
  ask({
    title: `Dismiss ${count(ids.length, "face")}?`,
    body: [
      strip(api, ids),
      h("p", "A dismissed face is erased, and does not come back if its photo is added again."),
    ],
    verb: "Dismiss",
    tone: "danger",
    action: () => postAll(api, "/unsorted/dismiss", ids).then(done),
  });
}

export function groupCard(api, { face_ids: ids, suggestion }, done) {
  const ticked = new Set(ids);
  const [title, faces] = [h("h2"), h("div.row.members")];
  const ticks = new Map();

  function show() {
    fill(title, ticked.size < ids.length && `${number(ticked.size)} of `, count(ids.length, "face"));
    fill(toggle, ticked.size ? "Untick all" : "Tick all");
    for (const [id, tick] of ticks) tick.checked = ticked.has(id);
    for (const action of actions) action.disabled = !ticked.size;
    more.hidden = ticks.size === ids.length;
  }
  function member(id) {
    const onchange = () => {
      if (!ticked.delete(id)) ticked.add(id);
      show();
    };
    ticks.set(id, h("input", { type: "checkbox", "aria-label": `Face ${ticks.size + 1}`, onchange }));
    return h("label.pick", ids.length > 1 && ticks.get(id), unsortedThumbnail(api, id));
  }
  function reveal(howMany) {
    faces.append(...ids.slice(ticks.size, ticks.size + howMany).map(member));
    show();
  }
  function toggleAll() {
    if (ticked.size) ticked.clear();
    else for (const id of ids) ticked.add(id);
    show();
  }
  const toggle = h("button.button", { type: "button", onclick: toggleAll, hidden: ids.length === 1 });
  const more = button("Show more", () => reveal(AT_A_TIME));
  const likely = suggestion && { id: suggestion.subject_id, name: suggestion.subject };
  const actions = [
    likely &&
      button(h("span", "This is ", named(likely.name)), () => assign(api, [...ticked], likely, done), {
        tone: "primary",
      }),
    button("Name…", () => nameFaces(api, [...ticked], done)),
    button("Dismiss", () => dismiss(api, [...ticked], done), { tone: "caution" }),
  ].filter(Boolean);
  reveal(AT_FIRST);
  return h(
    "li.card.stack.group",
    { class: ids.length === 1 && !likely && "single" },
    h("div.row.spread", title, toggle),
    faces,
    likely && h("div.row.samples", h("p.muted", "Looks like"), samples(api, likely)),
    h("div.row", actions, more),
  );
}
