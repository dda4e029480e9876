// Addresses within the console: #/COLLECTION/PAGE/DETAIL. They hold ids, never a person's name.

// Stands for the collection in an address while there is none.
const NONE = "-";

export const COLLECTION_NAME = "[A-Za-z0-9][\\w.\\-]{0,63}";
export const isCollectionName = (text) => new RegExp(`^${COLLECTION_NAME}$`).test(text);

export const link = (collection, page, detail) =>
  `#/${[collection ?? NONE, page, detail].filter(Boolean).map(encodeURIComponent).join("/")}`;

/** A part of an address as text. Unlike `decodeURIComponent`, this never throws. */
export const decoded = (part) => new URLSearchParams(`=${part.replace(/[+&]/g, encodeURIComponent)}`).get("");

export function currentRoute() {
  const [collection, page, detail] = location.hash.split("/").slice(1).map(decoded);
  return {
    collection: (collection !== NONE && collection?.trim()) || undefined,
    page,
    detail: /^[\w-]+$/.test(detail) ? detail : undefined,
  };
}

/** Shows the page at `address`, afresh if it is the one on show. */
export function go(address = location.hash) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
