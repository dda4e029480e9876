// Modal questions.

import { button, form, submit } from "./controls.js";
import { h } from "./dom.js";

let dialogs = 0;

/** Opens a dialog, which the Escape key or leaving the page closes. */
export function openDialog(title, ...content) {
  const id = `dialog-${++dialogs}`;
  const dialog = h("dialog", { "aria-labelledby": id }, h("h2", { id }, title), content);
  const leave = () => dialog.close();
  addEventListener("hashchange", leave);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", leave);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form in a dialog. It stays open, with the cause, if `action` fails. */
export function ask({ title, body, verb, tone, action }) {
  const finish = async (values) => {
    await action(values);
    dialog.close();
  };
  const buttons = h(
    "div.row.end",
    button("Cancel", () => dialog.close()),
    submit(verb, tone),
  );
  const dialog = openDialog(title, form(finish, body, buttons));
  return dialog;
}
