// Creating and revoking keys.

import { service } from "../api.js";
import { refreshNames } from "../directory.js";
import { session } from "../session.js";
import { button, field, heading, select, table } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { pager } from "../ui/pager.js";
import { empty, toast } from "../ui/states.js";

const ROLES = [
  ["identify", "identify: asks who is in a photo, and lists nothing"],
  ["write", "write: also enrolls, edits and trains"],
  ["admin", "admin: also manages collections and keys"],
];

// New keys, until each is dismissed or revoked. They outlast the page, since they cannot be shown again.
const secrets = new Map();

function secret({ key, label }, dismiss) {
  const input = h("input.secret", {
    readonly: true,
    value: key,
    "aria-label": "The new key",
    onfocus: () => input.select(),
  });
  // Browsers offer the clipboard only over HTTPS or on localhost.
  const copy =
    navigator.clipboard &&
    button("Copy", () => navigator.clipboard.writeText(key).then(() => toast("Copied.")));
  const words = h(
    "div",
    h("h2", "Copy the key", label && [" for ", named(label)], " now"),
    h("p.muted", "Only its hash is stored, so it is never shown again."),
  );
  return h("section.card.stack.fresh", words, h("div.row.tight", input, copy, button("Dismiss", dismiss)));
}

async function create(created) {
  const names = await refreshNames();
  const collections = [["", "All collections"], ...names.map((name) => [name, `Only ${name}`])];
  ask({
    title: "New key",
    verb: "Create",
    body: [
      field(
        "Label",
        h("input", { name: "label", maxlength: 255, autocomplete: "off" }),
        "Optional: what the key is for.",
      ),
      field("Role", select("role", ROLES, "identify")),
      field("May use", select("collection", collections, "")),
    ],
    action: ({ label, role, collection }) =>
      service
        .post("/keys", { role, label: label.trim() || null, collection: collection || null })
        .then(created),
  });
}

function revoke(key, revoked) {
  const own = key.id === session.me.key_id && " You are signed in with it.";
  ask({
    title: ["Revoke ", named(key.label ?? "this key"), "?"],
    body: h("p", "The key stops working at once.", own),
    verb: "Revoke",
    tone: "danger",
    action: () => service.delete(`/keys/${key.id}`).then(revoked),
  });
}

export function keys() {
  const fresh = h("div.notices", { role: "status" });
  const showSecrets = () =>
    fill(
      fresh,
      [...secrets.values()].map((key) => secret(key, () => drop(key))),
    );
  const drop = (key) => {
    secrets.delete(key.id);
    showSecrets();
    return list.reload();
  };
  const created = (key) => {
    secrets.set(key.id, key);
    showSecrets();
    return list.reload();
  };
  showSecrets();
  const row = (key) => [
    h("strong", named(key.label ?? `Key ${key.id.slice(0, 8)}`)),
    h("span.badge", key.role),
    key.collection ?? "All",
    moment(key.created_at),
    h(
      "div.row.end",
      button("Revoke", () => revoke(key, () => drop(key)), { tone: "caution" }),
    ),
  ];
  const list = pager({
    load: (cursor) => service.get("/keys", { cursor, limit: 50 }),
    show: (items) => h("div.card.flush", table(["Key", "Role", "Collection", "Created", ""], items.map(row))),
    none: () =>
      empty("keys", "No keys yet", "Give each program its own key, with the least role that it needs."),
  });
  const add = button("New key", () => create(created), { tone: "primary", icon: "plus" });
  return [
    heading("Keys", "The configured admin key is not listed, and cannot be revoked here.", add),
    fresh,
    list.element,
  ];
}
