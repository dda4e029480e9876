// Addresses within the console: #/COLLECTION/PAGE/DETAIL. They hold ids, never a person's name.

export const link = (collection, page, detail) => `#/${[collection, page, detail].filter(Boolean).join("/")}`;

export function currentRoute() {
  const parts = location.hash.split("/").slice(1);
  const [collection, page, detail] = parts.map((part) =>
    /^[a-z0-9][\w.-]*$/i.test(part) ? part : undefined,
  );
  return { collection, page, detail };
}

/** Shows the page at `address`, afresh if it is the one on show. */
export function go(address = location.hash) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
