// Files from a drop or a chooser, each as `{file, path}`.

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

/** Gives `take` the files that are dropped anywhere on the page, and lights `zone` up meanwhile. */
export function acceptDrops(zone, signal, take) {
  const on = (type, over, then) => {
    const listener = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (document.querySelector("dialog")) return;
      zone.classList.toggle("over", over);
      then?.(event.dataTransfer);
    };
    addEventListener(type, listener, { signal });
  };
  const unreadable = (error) => toast(`The files cannot be read: ${error.message}`, "danger");
  on("dragover", true);
  on("dragleave", false);
  on("drop", false, (transfer) => dropped(transfer).then((files) => files.length && take(files), unreadable));
}

/** A button that opens the browser's chooser. `attributes` are those of a file input. */
export function chooser(label, attributes, take, look) {
  const onchange = () => {
    const files = [...input.files].map(chosen);
    input.value = "";
    if (files.length) take(files);
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(label, () => input.click(), look), input];
}
