// Files from a drop or a chooser, each as `{file, path}`.

import { isAbort } from "../errors.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/states.js";

async function filesUnder(entry) {
  if (entry.isFile)
    return [{ file: await new Promise(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const found = [];
  // A reader hands a folder over in batches.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    found.push(await Promise.all(batch.map(filesUnder)));
  }
  return found.flat(2);
}

const chosen = (file) => ({ file, path: file.webkitRelativePath || file.name });

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const read = (item) =>
    item.webkitGetAsEntry() ? filesUnder(item.webkitGetAsEntry()) : chosen(item.getAsFile());
  return (await Promise.all(items.map(read))).flat();
}

async function offer(reading, take) {
  try {
    const files = await reading;
    if (files.length) await take(files);
  } catch (error) {
    if (!isAbort(error)) toast(error.message, "danger");
  }
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");

/** A browser opens a file that no page takes, in place of the console. */
export function refuseStrayDrops() {
  for (const type of ["dragover", "drop"])
    addEventListener(type, (event) => holdsFiles(event) && event.preventDefault());
}

/** Gives `take` the files that are dropped or pasted anywhere on the page. A drag lights `zone` up. */
export function acceptDrops(zone, signal, take) {
  const isFree = () => !document.querySelector("dialog");
  const on = (type, over, then) => {
    const listener = (event) => {
      if (!holdsFiles(event) || !isFree()) return;
      zone.classList.toggle("over", over);
      then?.(event.dataTransfer);
    };
    addEventListener(type, listener, { signal });
  };
  on("dragover", true);
  on("dragleave", false);
  on("drop", false, (transfer) => offer(dropped(transfer), take));
  const paste = ({ clipboardData }) => isFree() && offer([...clipboardData.files].map(chosen), take);
  addEventListener("paste", paste, { signal });
}

/** Makes a click on the bare part of `zone` open the `chooser`. */
export function clickThrough(zone, [, input]) {
  zone.addEventListener("click", ({ target }) => target.closest("button, input") || input.click());
  return zone;
}

/** A button that opens the browser's chooser. `attributes` are those of a file input. */
export function chooser(label, attributes, take, look) {
  const onchange = () => {
    offer([...input.files].map(chosen), take);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(label, () => input.click(), look), input];
}
