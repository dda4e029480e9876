// Loading, empty and failed states, banners and toasts.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** The service writes commands and settings between backticks. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export const loading = (label = "Loading") =>
  h("div.loading", { role: "status" }, h("span.spinner"), `${label}…`);

export const empty = (symbol, title, text, ...actions) =>
  h("div.empty", icon(symbol), h("h2", title), h("p", text), h("div.row", actions));

export function failure(error, retry) {
  const again = retry && h("button.button", { onclick: retry }, "Try again");
  const state = empty("warning", "That did not work", prose(error.message), again);
  state.role = "alert";
  return state;
}

const SYMBOLS = { info: "info", done: "check", warning: "warning", danger: "warning" };

export const banner = (tone, text, ...actions) =>
  h(`div.banner.${tone}`, icon(SYMBOLS[tone]), h("p", text), actions);

export function toast(text, tone = "done") {
  const element = h(`div.toast.${tone}`, { onclick: () => element.remove() }, text);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), tone === "done" ? 4000 : 12000);
}
