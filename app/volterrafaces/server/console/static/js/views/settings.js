// A collection's settings, its export, and deleting it.

import { exportCollection, importCollection } from "../parts/archives.js";
import { go } from "../routes.js";
import { button, field, form, heading, linkButton, submit } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { count, headcount, moment } from "../ui/format.js";
import { banner, toast } from "../ui/states.js";
import { engineSelect } from "./collections.js";

const FRAMINGS = { photos: "Holds photos", crops: "Holds face crops" };
const scaled = (value, factor) => Number((value * factor).toPrecision(12));

// Each setting's control, with the ways between its value and the API's.
const choice = (control) => ({
  control,
  read: () => control.value,
  show: (value) => (control.value = value),
});
const tick = (control) => ({
  control,
  read: () => control.checked,
  show: (value) => (control.checked = value),
});
const percentage = (control) => ({
  control,
  read: () => scaled(control.value, 0.01),
  show: (value) => (control.value = scaled(value, 100)),
});

const optionalNumber = (control) => ({
  control,
  read: () => (control.value ? Number(control.value) : null),
  show: (value) => (control.value = value ?? ""),
});

const editors = () => ({
  engine: {
    ...choice(engineSelect()),
    label: "Engine",
    hint: "A new engine trains on the stored faces. The current model answers meanwhile.",
  },
  false_match_rate: {
    ...percentage(h("input", { type: "number", min: 0.01, max: 50, step: "any", required: true })),
    label: "False-match rate, in percent",
    hint: "The share of strangers' faces that may be given a name. Lower is stricter, and names fewer enrolled people too.",
  },
  auto_train: {
    ...tick(h("input", { type: "checkbox" })),
    label: "Train automatically",
    hint: "Once changes to the gallery pause. A deletion always starts a training.",
  },
  keep_visits_days: {
    ...optionalNumber(
      h("input", { type: "number", min: 0, max: 3650, step: "any", placeholder: "Not kept" }),
    ),
    label: "Days to keep visits",
    hint: "With a number, each visit to a camera is logged, and an unknown one's best face goes to Unsorted. Emptying this erases them.",
  },
});

/** Sends only what was edited here. The other fields follow what is saved elsewhere. */
function settingsForm({ api, watch, signal }) {
  const fields = Object.entries(editors());
  // What each control held when it was last shown or saved.
  const saved = {};
  const isEdited = ([name, { read }]) => name in saved && read() !== saved[name];
  function follow() {
    for (const [name, { read, show }] of fields.filter((each) => !isEdited(each))) {
      if (saved[name] !== watch.collection[name]) show(watch.collection[name]);
      saved[name] = read();
    }
  }
  follow();
  watch.onPoll(signal, follow);
  async function save() {
    const changes = Object.fromEntries(fields.filter(isEdited).map(([name, { read }]) => [name, read()]));
    if (Object.keys(changes).length) await api.patch("", changes);
    Object.assign(saved, changes);
    toast("Saved.");
    await watch.refresh();
  }
  const controls = fields.map(([, { label, control, hint }]) => field(label, control, hint));
  return form(save, controls, h("div.row", submit("Save")));
}

function pin({ watch, signal, to }) {
  const element = h("div.notices.narrow");
  const words = ({ model_version, active_engine }) =>
    `Pinned to version ${model_version}, so ${active_engine} answers. No training starts by itself until you train again.`;
  watch.follow(
    signal,
    ({ collection }) => collection.pinned && words(collection),
    (text) => fill(element, text && banner("warning", text, linkButton("See training", to("training")))),
  );
  return element;
}

function erase({ api, watch }) {
  const { name, subject_count, face_count } = watch.collection;
  const contents = `${headcount(subject_count)}, ${count(face_count, "face")}`;
  ask({
    title: `Delete ${name}?`,
    body: [
      h("p", `This erases ${contents} and all models for good, and revokes the keys that are bound to it.`),
      field("Type its name to confirm", h("input", { name: "typed", required: true, autocomplete: "off" })),
    ],
    verb: "Delete",
    tone: "danger",
    async action({ typed }) {
      if (typed.trim() !== name) throw new Error("That is not the collection's name.");
      watch.stop();
      await api.delete("").catch((error) => watch.refresh().then(() => Promise.reject(error)));
      toast(`Deleted ${name}.`);
      go("#/");
    },
  });
}

const offer = (title, text, ...actions) =>
  h("section.card.narrow.heading", h("div", h("h2", title), h("p.muted", text)), h("div.row", actions));

export function settings(place) {
  const { name, framing, created_at, subject_count } = place.watch.collection;
  return [
    heading("Settings", `${name} · ${FRAMINGS[framing]} · created ${moment(created_at)}`),
    pin(place),
    h("section.card.narrow", settingsForm(place)),
    offer(
      "Export and import",
      "A ZIP of the people, their faces and these settings.",
      button("Export", () => exportCollection(name), { icon: "download" }),
      button("Import", () => importCollection(subject_count ? "" : name), { icon: "upload" }),
    ),
    offer(
      "Delete this collection",
      "Its people, faces and models are erased.",
      button("Delete collection", () => erase(place), { tone: "caution" }),
    ),
  ];
}
