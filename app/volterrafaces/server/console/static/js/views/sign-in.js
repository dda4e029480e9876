// Asks for a key.

import { field, form, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { banner } from "../ui/states.js";

export function signIn(enter, reason) {
  const input = h("input", {
    type: "password",
    name: "key",
    required: true,
    autocomplete: "current-password",
  });
  const hint = [
    "The admin key is ",
    h("code", "VOLTERRA_ADMIN_KEY"),
    ", or else in the file that the service names as it starts.",
  ];
  queueMicrotask(() => input.focus());
  return h(
    "main.gate",
    h(
      "div.card.stack",
      h("img", { src: "static/icon.svg", alt: "" }),
      h("div", h("h1", "Volterrafaces"), h("p.muted", "Self-hosted face identification.")),
      reason && banner("danger", reason),
      form(({ key }) => enter(key.trim()), field("API key", input, hint), submit("Sign in")),
    ),
  );
}
