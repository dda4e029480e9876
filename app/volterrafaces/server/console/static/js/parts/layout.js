// What the service makes of the paths of files, before any is sent.

import { number } from "../ui/format.js";

const MAX_FILES = 50_000;

export function readLayout(api, files, options) {
  if (files.length > MAX_FILES) throw new Error(`Add at most ${number(MAX_FILES)} files at a time.`);
  return api.send("/faces/layout", { paths: files.map(({ path }) => path), ...options });
}

/** Parts the `pictures` from `others`, such as notes and videos. Hidden and system files are dropped. */
export async function siftFiles(api, files) {
  const [{ files: verdicts }] = (await readLayout(api, files, { names_from_files: true })).readings;
  const kindOf = ({ code }) => ({ clutter: "clutter", not_an_image: "others" })[code] ?? "pictures";
  const judged = files.map((each, index) => ({ ...each, detail: verdicts[index].detail }));
  const { pictures, others = [] } = Object.groupBy(judged, (_, index) => kindOf(verdicts[index]));
  if (!pictures) throw new Error("There are no pictures there, only other, hidden or system files.");
  return { pictures, others };
}
