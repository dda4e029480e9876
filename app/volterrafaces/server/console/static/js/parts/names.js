// Shows every name that a folder's photos would be stored under, and lets the user correct each.

import { button, field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { fill, h, named } from "../ui/dom.js";
import { count, headcount, loosely } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pager } from "../ui/pager.js";
import { picture } from "../ui/pictures.js";
import { banner } from "../ui/states.js";

const PAGE = 100;

const tidy = (name) => name.normalize().trim();

/** A row `{name, files}` for each person, after one with no name for each photo that is nobody's. */
function rowsOf(reading, pictures) {
  const placed = pictures.map((file, index) => ({ file, name: reading.files[index].person }));
  const groups = Map.groupBy(placed, (each) => each.name ?? each);
  const rows = [...groups.values()].map((group) => ({
    name: group[0].name ?? "",
    files: group.map(({ file }) => file),
  }));
  return rows.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
}

/** `exact` holds the enrolled by name, and `alike` by their loose name. */
function line(row, { exact, alike }) {
  const [{ file, path }] = row.files;
  const note = h("small.row");
  function rename(name) {
    row.name = tidy(name);
    const similar = !exact.has(row.name) && alike.get(loosely(row.name));
    const standing = exact.has(row.name)
      ? "already enrolled"
      : row.name
        ? "a new person"
        : "left out unless named";
    const adopt = () => rename((input.value = similar.name));
    fill(
      note,
      `${count(row.files.length, "file")} · ${standing}`,
      similar &&
        button(h("span", "Use ", named(similar.name), ", who is enrolled"), adopt, { tone: "primary" }),
    );
  }
  const input = h("input", {
    value: row.name,
    maxlength: 255,
    autocomplete: "off",
    "aria-label": `Name for ${path}`,
    oninput: () => rename(input.value),
    // Enter ends a name, and the names below it are still to be seen.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  rename(row.name);
  const sample = picture(
    "face",
    "",
    () => file,
    () => icon("person"),
  );
  return h("li", sample, h("div", input, h("small", named(path), row.files.length > 1 && " …"), note));
}

function labelOf({ names_from_files, person_level, people }) {
  const source = names_from_files ? "The files' names" : `The folders at level ${person_level}`;
  return `${source}: ${headcount(people.length)}`;
}

/**
 * `start(groups, nameless)` gets the people's files, and those that were left without a name.
 * `unclear` is the service's question about the layout, and `asOnePerson` the way out of it.
 */
export function askForNames({ pictures, readings, unclear, enrolled, subject, start, asOnePerson }) {
  const known = {
    exact: new Map(enrolled.map((person) => [person.name, person])),
    alike: new Map(enrolled.map((person) => [loosely(person.name), person])),
  };
  let rows = rowsOf(readings[0], pictures);
  const list = pager({
    load: async (from = 0) => ({
      items: rows.slice(from, from + PAGE),
      next_cursor: from + PAGE < rows.length ? from + PAGE : null,
    }),
    show: (page) =>
      h(
        "ul.names",
        page.map((row) => line(row, known)),
      ),
  });
  const onchange = ({ target }) => {
    rows = rowsOf(readings[target.value], pictures);
    list.restart();
  };
  const source = select(
    "reading",
    readings.map((each, index) => [index, labelOf(each)]),
    0,
    { onchange },
  );
  const single = button(subject ? h("span", "All are ", named(subject.name)) : "All are one person", () => {
    dialog.close();
    return asOnePerson();
  });

  function action() {
    const byName = Map.groupBy(rows, ({ name }) => name);
    const filesOf = (name) => (byName.get(name) ?? []).flatMap((row) => row.files);
    const names = [...byName.keys()].filter(Boolean);
    if (!names.length) throw new Error("Give at least one name.");
    start(
      names.map((name) => ({ person: { name, id: known.exact.get(name)?.id }, files: filesOf(name) })),
      filesOf("").map((file) => ({ ...file, detail: "The photo was given no name." })),
    );
  }
  const doubt = unclear ?? (subject && ["These photos may not all be of ", named(subject.name), "."]);
  const dialog = ask({
    title: "Who is in these photos?",
    body: [
      doubt && banner("warning", doubt),
      h("div.row.bottom", field("Take names from", source), single),
      list.element,
    ],
    verb: "Enroll",
    action,
  });
  dialog.classList.add("wide");
}
