// Where a collection's name is typed.

import { COLLECTION_NAME } from "../routes.js";
import { field } from "../ui/controls.js";
import { h } from "../ui/dom.js";

export const nameInput = (attributes) =>
  h("input", {
    required: true,
    pattern: `\\s*${COLLECTION_NAME}\\s*`,
    autocomplete: "off",
    autocapitalize: "off",
    ...attributes,
  });

export const nameField = (value) =>
  field("Name", nameInput({ name: "name", value }), "Letters, digits, dots, dashes and underscores.");
