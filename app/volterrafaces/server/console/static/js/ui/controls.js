// Buttons, fields and forms.

import { isAbort } from "../errors.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { prose, toast } from "./states.js";

/** Runs one `work` at a time. `disabled` would take the keyboard's focus away, so the element is only busy. */
async function whileBusy(element, work, report) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (!isAbort(error)) report(prose(error.message));
  } finally {
    element.ariaBusy = null;
  }
}

/** A double-click's second click must not press what the first one brought under the pointer. */
export function ignoreStrayClicks() {
  let first = null;
  const listener = (event) => {
    const control = event.target.closest("button, a");
    if (event.detail < 2) first = control;
    if (!control || control === first) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", listener, { capture: true });
}

/** A button whose action may take time or fail. `tone` is "primary" or "danger". */
export function button(label, action, { tone, icon: symbol, iconOnly } = {}) {
  const onclick = () => whileBusy(element, action, (text) => toast(text, "danger"));
  const look = iconOnly
    ? { "aria-label": label, title: label, class: `square ${tone ?? ""}` }
    : { class: tone };
  const element = h(
    "button.button",
    { type: "button", onclick, ...look },
    symbol && icon(symbol),
    !iconOnly && label,
  );
  return element;
}

export const linkButton = (label, href, { tone, icon: symbol } = {}) =>
  h("a.button", { href, class: tone }, symbol && icon(symbol), label);

export const submit = (label, tone = "primary") => h("button.button", { class: tone }, label);

let hints = 0;

export function field(label, control, hint) {
  const id = `hint-${++hints}`;
  if (hint) control.setAttribute("aria-describedby", id);
  const kind = control.type === "checkbox" ? "tick" : "field";
  return h(`div.${kind}`, h("label", h("span", label), control), hint && h("small", { id }, hint));
}

/** `choices` are [value, label] pairs. */
export const select = (name, choices, chosen, attributes) =>
  h(
    "select",
    { name, ...attributes },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A form that gives `action` its values by name, and shows a refusal above its last child. */
export function form(action, ...children) {
  const alert = h("p.error", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    fill(alert);
    whileBusy(
      element,
      () => action(Object.fromEntries(new FormData(element))),
      (text) => fill(alert, text),
    );
  };
  const element = h("form.stack", { onsubmit }, children.slice(0, -1), alert, children.at(-1));
  return element;
}

export const heading = (title, subtitle, ...actions) =>
  h("div.heading", h("div", h("h1", title), h("p.muted", subtitle)), h("div.row", actions));

export function table(columns, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  const line = (cells) =>
    h(
      "tr",
      cells.map((cell, index) => h("td", { "data-column": columns[index] }, cell)),
    );
  return h("table", head, h("tbody", rows.map(line)));
}
