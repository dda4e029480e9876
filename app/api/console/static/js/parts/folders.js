// Whose picture each file of a dropped folder is.

const CLUTTER = /(^|\/)(\.|(__macosx|@eadir|thumbs\.db|ehthumbs\.db|desktop\.ini)(\/|$))/i;
const NOTE = /(^|\/)(readme|licen[cs]e)[^/]*$|\.(txt|md|csv|json|xml|html|pdf|docx?|xlsx|zip)$/i;

export const withoutClutter = (files) => files.filter(({ path }) => !CLUTTER.test(path));

/** A folder that stands alone only wraps the people if it holds more folders than pictures. */
function wrappingDepth(paths) {
  const foldersAt = (depth) => new Set(paths.filter((p) => p.length > depth + 1).map((p) => p[depth])).size;
  let depth = 0;
  for (; foldersAt(depth) === 1; depth++) {
    const pictures = paths.filter((parts) => parts.length === depth + 2).length;
    if (pictures >= foldersAt(depth + 1)) return Math.min(depth, 1);
  }
  return depth;
}

/** The files by the name of their person's folder. Those in nobody's folder are under "". */
export function byPerson(files) {
  const depth = wrappingDepth(
    files.filter(({ path }) => !NOTE.test(path)).map(({ path }) => path.split("/")),
  );
  return Map.groupBy(files, ({ path }) => path.split("/").slice(0, -1)[depth] ?? "");
}
