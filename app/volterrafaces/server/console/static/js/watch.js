// Follows one collection and its newest training, which other clients change too.

import { collectionClient, service } from "./api.js";
import { session } from "./session.js";

const IDLE_MS = 3000;
const TRAINING_MS = 700;

export const isOpen = (job) => job?.status === "queued" || job?.status === "running";

export class Watch extends EventTarget {
  collection = null;
  job = null;
  another = false;
  error = null;
  #api;
  #timer;
  #turn = 0;

  constructor(name) {
    super();
    this.name = name;
    this.#api = collectionClient(name);
  }

  async refresh() {
    const turn = this.stop();
    let news;
    try {
      // The files may be pulled while the service runs.
      if (session.me.networks.missing.length) session.me = await service.get("/me");
      // In this order, so that a finished job is never shown beside the model before it.
      const jobs = (await this.#api.get("/trainings", { limit: 2 })).items;
      const job = jobs.find((each) => each.status === "running") ?? jobs[0] ?? null;
      const another = jobs.filter(isOpen).length > 1;
      news = { job, another, collection: await this.#api.get(""), error: null };
    } catch (error) {
      news = { error };
    }
    if (turn !== this.#turn) return;
    Object.assign(this, news);
    this.dispatchEvent(new Event("change"));
    if (this.error?.status !== 404) this.#rest();
  }

  #rest() {
    const next = () => (document.hidden ? this.#rest() : this.refresh());
    this.#timer = setTimeout(next, isOpen(this.job) && !this.error ? TRAINING_MS : IDLE_MS);
  }

  stop() {
    clearTimeout(this.#timer);
    return ++this.#turn;
  }

  /** Calls `look` at each poll, for what the collection's own state does not tell of. */
  onPoll(signal, look) {
    this.addEventListener("change", () => this.error || look(), { signal });
  }

  /** Calls `show` now, and whenever the value that `select` gives has changed. */
  follow(signal, select, show) {
    let last;
    const check = () => {
      const value = select(this);
      const text = JSON.stringify([value]);
      if (text !== last) show(value);
      last = text;
    };
    this.addEventListener("change", check, { signal });
    check();
  }
}
