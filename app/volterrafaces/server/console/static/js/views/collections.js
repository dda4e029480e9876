// Creating a collection.

import { service } from "../api.js";
import { importCollection } from "../parts/archives.js";
import { nameField } from "../parts/collection-name.js";
import { go, link } from "../routes.js";
import { ownsService, session } from "../session.js";
import { button, field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { named } from "../ui/dom.js";
import { empty } from "../ui/states.js";

const ENGINES = [
  ["hybrid", "hybrid: the best for everyday photos"],
  ["volterra", "volterra: the patches alone, with no network"],
  ["volterra-paper", "volterra-paper: the method as published"],
  ["kdda-svm", "kdda-svm: needs a training for each new person"],
];
const FRAMINGS = [
  ["photos", "Photos: find and align the faces"],
  ["crops", "Crops: each image is one face"],
];

export const engineSelect = (chosen) => select("engine", ENGINES, chosen);

export function createCollection() {
  ask({
    title: "New collection",
    verb: "Create",
    body: [
      nameField(),
      field(
        "Engine",
        engineSelect(session.me.networks.missing.length ? "volterra" : "hybrid"),
        "You can change it later.",
      ),
      field("Images", select("framing", FRAMINGS, "photos")),
    ],
    async action({ name, engine, framing }) {
      name = name.trim();
      await service.post("/collections", { name, engine, framing });
      go(link(name, "people"));
    },
  });
}

/** The page for an address whose collection is not there. Another is never used in its place. */
export function noCollection(name) {
  const actions = ownsService() && [
    button("Create a collection", createCollection, { tone: "primary" }),
    button("Import an export", () => importCollection()),
  ];
  const about = "A collection is a gallery of people with its own model. An admin key can create one.";
  if (!name) return empty("folder", "No collections", about, actions);
  const cause = session.me.collection
    ? `This key may use only the collection ${session.me.collection}.`
    : "It was deleted, or its name is mistyped. Choose another under “Collection”.";
  return empty("folder", ["There is no collection “", named(name), "”"], cause, actions);
}
