// Whose picture each file of a dropped folder is. The rules and their reasons are datasets/layout.py's.

const CLUTTER = /(^|\/)(\.|(__macosx|@eadir|thumbs\.db|ehthumbs\.db|desktop\.ini)(\/|$))/i;
const NO_PICTURE =
  /^(readme|licen[cs]e|makefile)(\.|$)|\.(txt|md|csv|tsv|json|xml|ya?ml|ini|log|html|pdf|docx?|xlsx?|zip|gz|tar|mat|np[yz]|pts|xmp|aae|py|m|sh|js|mov|mp4|avi|mkv|webm)$/i;
const USUAL_PICTURE = /^[^.]*$|\.(jpe?g|jpe|jfif|mpo|png|webp|hei[cf]|avif|tiff?|bmp|gif|p[gp]m)$/i;
const NO_NAME =
  /^((face|photo|picture|pic|image|img|crop|original|export|person|subject)s?|people|all|data(set)?|train(ing)?|test|gallery|old|new|(19|20)\d\d([-_. ].*)?)$/i;

export const withoutClutter = (files) => files.filter(({ path }) => !CLUTTER.test(path));

function pictures(paths) {
  const possible = paths.filter((parts) => !NO_PICTURE.test(parts.at(-1)));
  const usual = possible.filter((parts) => USUAL_PICTURE.test(parts.at(-1)));
  return 2 * usual.length > possible.length ? usual : possible;
}

const distinct = (values) => new Set(values.filter(Boolean)).size;
const namesIn = (ways) => distinct(ways.map((way) => way.slice(1).find((part) => !NO_NAME.test(part))));

/** How many folders lie above each person's, or null where a guess could make several people one. */
function personDepth(folders) {
  for (let depth = 0; ; depth++) {
    const below = folders.map((folder) => folder.slice(depth)).filter((way) => way.length);
    const groups = [...Map.groupBy(below, (way) => way[0])];
    if (groups.length !== 1)
      return groups.some(([name, ways]) => namesIn(ways) > (NO_NAME.test(name) ? 0 : 1)) ? null : depth;
    const names = namesIn(below);
    const strays = below.filter((way) => way.length === 1).length;
    if (NO_NAME.test(below[0][0]) || names > strays) continue;
    const numbers = distinct(below.map((way) => /^\d/.test(way[1]) && way[1]));
    return names || numbers > 1 ? null : depth;
  }
}

/** The files by their person's folder. Those in nobody's, and all of an ambiguous layout, are under "". */
export function byPerson(files) {
  const depth = personDepth(pictures(files.map(({ path }) => path.split("/"))).map((p) => p.slice(0, -1)));
  return Map.groupBy(files, ({ path }) => (depth === null ? "" : (path.split("/").slice(0, -1)[depth] ?? "")));
}
