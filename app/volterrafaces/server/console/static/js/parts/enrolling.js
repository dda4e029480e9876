// From files that were dropped or chosen to an upload: whose they are is settled first.

import { everything } from "../api.js";
import { currentRoute, go } from "../routes.js";
import { button } from "../ui/controls.js";
import { count } from "../ui/format.js";
import { toPeople } from "./destinations.js";
import { readLayout, siftFiles } from "./layout.js";
import { askForNames } from "./names.js";
import { askForPerson } from "./person-picker.js";
import { uploadsOf } from "./uploads.js";

/** The service's readings of the paths, the likeliest first. The files' own names are always among them. */
async function readingsOf(api, pictures) {
  const { question, readings } = await readLayout(api, pictures);
  if (!readings.some((each) => each.names_from_files))
    readings.push(...(await readLayout(api, pictures, { names_from_files: true })).readings);
  return { question, readings: readings.filter((each) => each.names_from_files || each.people.length) };
}

/** Asks whose the `files` are, unless they are plainly `subject`'s, and enrolls them. */
export async function offerFiles({ api, watch, to }, files, subject) {
  const { pictures, others } = await siftFiles(api, files);
  const { question, readings } = await readingsOf(api, pictures);
  const inFolders = pictures.some(({ path }) => path.includes("/"));
  const unclear = inFolders ? question : null;

  function start(groups, nameless = []) {
    uploadsOf(watch.collection, toPeople).start(groups, [...nameless, ...others]);
    const { page, detail } = currentRoute();
    if (page !== "enroll" || (detail && groups.some(({ person }) => person.id !== detail))) go(to("enroll"));
  }
  async function asOnePerson() {
    const title = `Who is in ${count(pictures.length, "photo")}?`;
    const footer = pictures.length > 1 && button("They are different people", asSeveral);
    const person = subject ?? (await askForPerson(api, { title, footer, orNew: true }));
    if (person) start([{ person: { id: person.id, name: person.name }, files: pictures }]);
  }
  async function asSeveral() {
    const enrolled = await everything(api, "/subjects");
    document.querySelector("dialog")?.close();
    askForNames({ pictures, readings, unclear, enrolled, subject, start, asOnePerson });
  }

  // Loose files that are only numbered are far more often one person's than a file for each member.
  const people = readings[0].people.filter((name) => inFolders || /\p{L}/u.test(name));
  if (people.length > 1 || unclear || (inFolders && !subject)) await asSeveral();
  else await asOnePerson();
}
