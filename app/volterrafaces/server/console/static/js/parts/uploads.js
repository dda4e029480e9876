// Enrolls many files, with progress and a reason beside each refused one. It goes on while other pages are shown.

import { collectionClient, enroll } from "../api.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { prose, toast } from "../ui/states.js";

const FILES_A_REQUEST = 8;
const BYTES_A_REQUEST = 16e6;
const AT_ONCE = 2;
const LISTED_REFUSALS = 1000;

function* batches({ owner, files }) {
  let [batch, bytes] = [[], 0];
  for (const entry of files) {
    if (batch.length === FILES_A_REQUEST || (batch.length && bytes + entry.file.size > BYTES_A_REQUEST)) {
      yield { owner, files: batch };
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.file.size;
  }
  yield { owner, files: batch };
}

const warnOfLeaving = (event) => event.preventDefault();

export class Uploads {
  #api;
  #queue = [];
  #running = 0;
  #tally = { total: 0, added: 0, known: 0, refused: 0 };
  #title = h("h2");
  #summary = h("p.muted");
  #progress = h("progress", { "aria-label": "Files sent" });
  #refusals = h("ul.refusals");
  #stop = button("Stop", () => this.#dropQueue());
  #onward;

  constructor({ name, to }) {
    this.#api = collectionClient(name);
    this.#onward = h(
      "div.row",
      linkButton("See people", to("people")),
      linkButton("Identify", to("identify")),
    );
    const head = h(
      "div.heading",
      h("div", { role: "status" }, this.#title, this.#summary),
      this.#stop,
      this.#onward,
    );
    this.element = h("section.card.stack", { hidden: true }, head, this.#progress, this.#refusals);
  }

  /** `groups` are `{owner, files}`. The files of a group without an owner are refused. */
  start(groups) {
    if (!this.#running) {
      this.#tally = { total: 0, added: 0, known: 0, refused: 0 };
      fill(this.#refusals);
    }
    for (const group of groups) {
      this.#tally.total += group.files.length;
      if (group.owner) for (const batch of batches(group)) this.#queue.push(batch);
      else
        for (const entry of group.files) this.#refuse(entry, { detail: "The file is in nobody's folder." });
    }
    this.#work();
    this.element.scrollIntoView({ block: "nearest" });
  }

  #work() {
    while (this.#running < AT_ONCE && this.#queue.length) {
      this.#running++;
      this.#send(this.#queue.shift()).finally(() => {
        this.#running--;
        this.#work();
      });
    }
    this.#show();
  }

  async #send({ owner, files, pick }) {
    try {
      const { faces, rejected } = await enroll(
        this.#api,
        owner,
        files.map(({ file }) => file),
        pick,
      );
      for (const face of faces) this.#tally[face.created ? "added" : "known"]++;
      for (const rejection of rejected) this.#refuse(files[rejection.filename], rejection, owner);
    } catch (error) {
      for (const entry of files) this.#refuse(entry, { detail: error.message });
    }
  }

  #refuse(entry, { code, detail, boxes }, owner) {
    if (++this.#tally.refused > LISTED_REFUSALS) return;
    const useLargest = () => {
      row.remove();
      this.#tally.refused--;
      this.#queue.push({ owner, files: [entry], pick: "largest" });
      this.#work();
    };
    const several = code === "multiple_faces";
    const reason = h("span", several ? `The photo shows ${boxes.length} faces.` : prose(detail));
    const row = h("li", h("bdi", entry.path), reason, several && button("Use the largest face", useLargest));
    this.#refusals.append(row);
  }

  #dropQueue() {
    for (const { files } of this.#queue.splice(0)) this.#tally.total -= files.length;
    this.#show();
  }

  #show() {
    const { total, added, known, refused } = this.#tally;
    const [busy, sent] = [this.#running > 0, added + known + refused];
    const outcome = `${count(added, "face")} enrolled`;
    const unlisted = refused > LISTED_REFUSALS && ` (the first ${number(LISTED_REFUSALS)} are listed)`;
    fill(this.#title, busy ? `Enrolling: ${number(sent)} of ${count(total, "file")}` : outcome);
    fill(
      this.#summary,
      `${number(added)} new · ${number(known)} already enrolled · ${number(refused)} refused`,
      unlisted,
    );
    Object.assign(this.#progress, { max: total || 1, value: sent, hidden: !busy });
    this.element.hidden = false;
    this.#stop.hidden = !busy;
    this.#onward.hidden = busy;
    (busy ? addEventListener : removeEventListener)("beforeunload", warnOfLeaving);
    if (!busy && !this.element.isConnected) toast(`${outcome}, ${number(refused)} refused.`);
  }
}
