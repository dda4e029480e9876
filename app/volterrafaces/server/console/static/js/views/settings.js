// A collection's settings, and deleting it.

import { go } from "../routes.js";
import { button, field, form, heading, submit } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { count, headcount, moment } from "../ui/format.js";
import { toast } from "../ui/states.js";
import { engineSelect } from "./collections.js";

const FRAMINGS = { photos: "Holds photos", crops: "Holds face crops", null: "Takes photos or face crops" };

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
      if (typed !== name) throw new Error("That is not the collection's name.");
      await api.delete("");
      watch.stop();
      toast(`Deleted ${name}.`);
      go("#/");
    },
  });
}

export function settings(place) {
  const { api, watch } = place;
  const { name, engine, false_match_rate, auto_train, framing, created_at } = watch.collection;
  const value = Number((100 * false_match_rate).toPrecision(12));
  const save = async (values) => {
    const rate = Number((values.rate / 100).toPrecision(12));
    await api.patch("", {
      engine: values.engine,
      false_match_rate: rate,
      auto_train: "auto_train" in values,
    });
    toast("Saved.");
    await watch.refresh();
  };
  const fields = form(
    save,
    field(
      "Engine",
      engineSelect(engine),
      "A new engine trains on the stored faces. The current model answers meanwhile.",
    ),
    field(
      "False-match rate, in percent",
      h("input", { type: "number", name: "rate", min: 0.01, max: 50, step: "any", required: true, value }),
      "The share of strangers' faces that may be given a name. Lower is stricter, and names fewer enrolled people too.",
    ),
    field(
      "Train automatically",
      h("input", { type: "checkbox", name: "auto_train", checked: auto_train }),
      "Once changes to the gallery pause. A deletion always starts a training.",
    ),
    h("div.row", submit("Save")),
  );
  return [
    heading("Settings", `${name} · ${FRAMINGS[framing]} · created ${moment(created_at)}`),
    h("section.card.narrow", fields),
    h(
      "section.card.narrow.heading",
      h("div", h("h2", "Delete this collection"), h("p.muted", "Its people, faces and models are erased.")),
      button("Delete collection", () => erase(place), { tone: "caution" }),
    ),
  ];
}
