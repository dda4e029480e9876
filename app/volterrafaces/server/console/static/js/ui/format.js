// Numbers and times as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const headcount = (value) => count(value, "person", "people");
export const percent = (share, digits = 1) =>
  share.toLocaleString("en", { style: "percent", maximumFractionDigits: digits });
export const moment = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A score and its threshold, with as many digits as it takes to tell them apart. */
export function apart(score, threshold) {
  const digits = [2, 3, 4, 5, 6].find((each) => score.toFixed(each) !== threshold.toFixed(each)) ?? 2;
  return [score.toFixed(digits), threshold.toFixed(digits)];
}

/** A name without its case, accents and word order, to tell when two may be one. */
export const loosely = (name) =>
  name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{Diacritic}'’]/gu, "")
    .split(/[\s,._-]+/)
    .sort()
    .join(" ")
    .trim();

export const clockTime = (date) => date.toLocaleTimeString([], { timeStyle: "medium" });

export function duration(milliseconds) {
  const seconds = Math.max(Math.round(milliseconds / 1000), 1);
  return seconds < 120 ? count(seconds, "second") : count(Math.round(seconds / 60), "minute");
}
