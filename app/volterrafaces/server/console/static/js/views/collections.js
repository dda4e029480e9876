// Creating a collection.

import { service } from "../api.js";
import { go, link } from "../routes.js";
import { ownsService } from "../session.js";
import { button, field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/states.js";

const ENGINES = [
  ["volterra", "volterra: fast, and strong in hard light"],
  ["hybrid", "hybrid: adds a network, for casual photos"],
  ["volterra-paper", "volterra-paper: the method as published"],
  ["kdda-svm", "kdda-svm: needs a training for each new person"],
];
const FRAMINGS = [
  ["", "Let the first image decide"],
  ["photos", "Photos: find and align the faces"],
  ["crops", "Crops: each image is one face"],
];

export const engineSelect = (chosen) => select("engine", ENGINES, chosen);

export const nameInput = (attributes) =>
  h("input", { required: true, pattern: "[A-Za-z0-9][\\w.\\-]{0,63}", autocomplete: "off", ...attributes });

export function createCollection() {
  ask({
    title: "New collection",
    verb: "Create",
    body: [
      field("Name", nameInput({ name: "name" }), "Letters, digits, dots, dashes and underscores."),
      field("Engine", engineSelect("volterra"), "You can change it later."),
      field("Images", select("framing", FRAMINGS, "")),
    ],
    async action({ name, engine, framing }) {
      await service.post("/collections", { name, engine, framing: framing || null });
      go(link(name, "people"));
    },
  });
}

export function noCollection() {
  const create = ownsService() && button("Create a collection", createCollection, { tone: "primary" });
  const text = "A collection is a gallery of people with its own model. An admin key can create one.";
  return empty("folder", "No collections", text, create);
}
