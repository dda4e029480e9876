// Sends many files. It waits out an outage, and goes on while other pages are shown.

import { collectionClient, everything } from "../api.js";
import { currentRoute } from "../routes.js";
import { toast } from "../ui/states.js";

const FILES_A_REQUEST = 8;
const BYTES_A_REQUEST = 16e6;
const AT_ONCE = 2;
const all = [];

addEventListener("beforeunload", (event) => all.some(({ busy }) => busy) && event.preventDefault());

const isReadable = ({ file }) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );

/** Takes one request's worth from the front of `queue`: one person's files, or one file with its box. */
function takeBatch(queue, start) {
  const { person, box } = queue[start];
  let [end, bytes] = [start + 1, queue[start].file.size];
  const fits = (next) =>
    next && next.person === person && !next.box && (bytes += next.file.size) <= BYTES_A_REQUEST;
  while (!box && end - start < FILES_A_REQUEST && fits(queue[end])) end++;
  return queue.splice(start, end - start);
}

/**
 * Each of `entries` is `{file, path, person, status}`, with a `detail` and perhaps `boxes` if it failed. Its
 * status is waiting, stored, duplicate, refused, skipped or unsent. A change is announced as "change".
 */
class Uploads extends EventTarget {
  entries = [];
  /** How many files were dropped because their person was deleted. Nothing else of them is kept. */
  orphans = 0;
  #collection;
  #queue = [];
  #sending = new Set();
  #stopping = new AbortController();

  constructor(collection, destination) {
    super();
    this.#collection = collection;
    this.destination = destination;
  }

  get collectionId() {
    return this.#collection.id;
  }

  get busy() {
    return this.#sending.size > 0;
  }

  /** `groups` are `{person, files}`. A person is `{id, name}`, or `{name}` until their id is known. */
  start(groups, skipped = []) {
    // Files that were never sent stay, until they are sent or cleared.
    if (!this.busy) this.clear(({ status }) => status !== "unsent");
    const entries = groups.flatMap(({ person, files }) => files.map((each) => ({ ...each, person })));
    this.entries = [...this.entries, ...entries, ...skipped.map((each) => ({ ...each, status: "skipped" }))];
    this.send(entries);
  }

  send(entries) {
    for (const entry of entries) this.#queue.push(Object.assign(entry, { status: "waiting", detail: null }));
    this.#work();
  }

  stop() {
    this.#settle(this.#queue.splice(0), { status: "unsent", detail: "The upload was stopped." });
    this.#stopping.abort(new DOMException("The upload was stopped.", "AbortError"));
    this.#stopping = new AbortController();
  }

  clear(which) {
    this.orphans = 0;
    this.#drop(which);
  }

  /** Drops every trace of people who have been deleted or merged since their files were sent. */
  async forgetTheDeleted() {
    const idsOf = ({ person, face }) => [person?.id, face?.resembles?.subject_id];
    const known = new Set(this.entries.flatMap(idsOf).filter(Boolean));
    if (!known.size) return;
    const present = await everything(collectionClient(this.#collection.name), "/subjects");
    for (const { id } of present) known.delete(id);
    for (const entry of this.entries) if (known.has(entry.face?.resembles?.subject_id)) entry.face = null;
    this.#drop(({ person }) => known.has(person?.id));
  }

  #drop(which) {
    this.#queue = this.#queue.filter((entry) => !which(entry));
    this.entries = this.entries.filter((entry) => !which(entry));
    this.dispatchEvent(new Event("change"));
  }

  #settle(entries, outcome) {
    for (const entry of entries) Object.assign(entry, outcome);
  }

  #work() {
    // A name goes out in one request at a time, until its id is known.
    const isFree = ({ person }) =>
      !person || person.id || ![...this.#sending].some(([first]) => first.person === person);
    for (let start; this.#sending.size < AT_ONCE && (start = this.#queue.findIndex(isFree)) >= 0;) {
      const batch = takeBatch(this.#queue, start);
      this.#sending.add(batch);
      this.#send(batch)
        .catch((error) => this.#fail(batch, error))
        .finally(() => {
          this.#sending.delete(batch);
          this.#work();
          if (!this.busy && currentRoute().page !== this.destination.page) toast("The upload has ended.");
        });
    }
    this.dispatchEvent(new Event("change"));
  }

  async #send(batch) {
    const api = collectionClient(this.#collection.name, this.#stopping.signal, this.#collection.id);
    const readable = await Promise.all(batch.map(isReadable));
    const lost = batch.filter((_, index) => !readable[index]);
    this.#settle(lost, { status: "unsent", detail: "The file has been moved or changed. Choose it again." });
    const sent = batch.filter((_, index) => readable[index]);
    if (!sent.length) return;
    const outcomes = await this.destination.send(api, sent);
    sent.forEach((entry, index) => Object.assign(entry, outcomes[index]));
  }

  #fail(batch, error) {
    if (error.code !== "subject_not_found")
      return this.#settle(batch, { status: "unsent", detail: error.message });
    const isTheirs = ({ person }) => person?.id === batch[0].person.id;
    this.orphans += this.entries.filter((entry) => isTheirs(entry) && entry.status === "waiting").length;
    this.#drop(isTheirs);
  }
}

/** A collection has one upload to each of the destinations in destinations.js. */
export function uploadsOf(collection, destination) {
  const isIt = (uploads) => uploads.collectionId === collection.id && uploads.destination === destination;
  if (!all.some(isIt)) all.push(new Uploads(collection, destination));
  return all.find(isIt);
}
