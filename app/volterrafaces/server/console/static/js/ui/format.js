// Numbers and times as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const headcount = (value) => count(value, "person", "people");
export const percent = (share, digits = 1) =>
  share.toLocaleString("en", { style: "percent", maximumFractionDigits: digits });
export const moment = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
