// Training, and the model versions that it left.

import { report, verdict } from "../parts/report.js";
import { button, heading, table } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, moment, percent } from "../ui/format.js";
import { pager } from "../ui/pager.js";
import { empty, toast } from "../ui/states.js";
import { isOpen } from "../watch.js";

const REASONS = {
  requested: "It was asked for.",
  settings: "The engine or its options changed.",
  erasure: "Something was deleted, and the model must forget it.",
  upgrade: "The model is from an earlier release.",
  auto: "The gallery changed.",
};

function standing({ collection, job, another }) {
  if (job?.status === "queued") return ["Waiting to start", REASONS[job.reason]];
  if (isOpen(job))
    return ["Training", [REASONS[job.reason], another && " Another training waits behind it."]];
  const changes = collection.changes_since_training;
  const cancelled = job?.status === "cancelled" ? "The last training was cancelled. " : "";
  if (collection.pinned) {
    return [
      `Pinned to version ${collection.model_version}, of the ${collection.active_engine} engine`,
      "No training starts by itself until you train again.",
    ];
  }
  if (!changes) return ["Up to date", `${cancelled}Nothing has changed since the last training.`];
  const next = collection.auto_train ? "A training will start by itself." : "Automatic training is off.";
  return [`${count(changes, "change")} since the last training`, cancelled + next];
}

const isRunning = ({ job }) => job?.status === "running";

/** A request made during a training would queue a second one behind it. */
export async function trainOnce({ api, watch }) {
  await watch.refresh();
  if (!isRunning(watch)) await api.post("/trainings");
  await watch.refresh();
}

function status({ api, watch, signal }) {
  const words = h("div", { role: "status" });
  const [bar, share] = [h("progress", { "aria-label": "Training progress" }), h("span.score")];
  const cancel = button("Cancel training", () =>
    api.post(`/trainings/${watch.job.id}/cancel`).finally(() => watch.refresh()),
  );
  const progress = h("div.row.tight", bar, share, cancel);
  watch.follow(signal, standing, ([title, text]) => fill(words, h("h2", title), h("p.muted", text)));
  watch.follow(
    signal,
    ({ job }) => (isOpen(job) ? job.progress : null),
    (done) => {
      progress.hidden = done === null;
      bar.value = done ?? 0;
      fill(share, percent(bar.value, 0));
    },
  );
  return h("section.card.stack", words, progress);
}

function versions({ api, watch }, models, showReport) {
  const activate = async ({ version }) => {
    await api.post(`/models/${version}/activate`);
    toast(`Version ${version} answers now.`);
    await watch.refresh();
  };
  const figure = (estimate) => (estimate ? percent(estimate.value) : "–");
  const row = (model) => [
    h("span.row", h("strong", `Version ${model.version}`), model.active && h("span.badge.match", "Active")),
    model.learned ? model.engine : `${model.engine} (starter)`,
    moment(model.created_at),
    figure(model.report?.named),
    figure(model.report?.error),
    h(
      "div.row.end",
      !model.active &&
        button(model.version < watch.collection.model_version ? "Roll back" : "Activate", () =>
          activate(model),
        ),
      button("Report", () => showReport(model).focus()),
    ),
  ];
  return h("div.card.flush", table(["Model", "Engine", "Made", "Named", "Error", ""], models.map(row)));
}

export function training(place) {
  const { api, watch, signal } = place;
  const [summary, details] = [h("div.notices"), h("section.stack", { tabindex: -1 })];
  const showReport = (model) => fill(details, report(api, model));
  let list;
  const history = {
    load: (cursor) => api.get("/models", { cursor, limit: 20 }),
    show(models) {
      const active = models.find((model) => model.active);
      fill(summary, active && verdict(active));
      showReport(active ?? models[0]);
      return versions(place, models, showReport);
    },
    none: () =>
      empty("training", "No model yet", "Enroll someone, and the built-in starter model answers at once."),
  };
  watch.follow(
    signal,
    ({ collection }) => [
      collection.model_version,
      collection.engine,
      collection.false_match_rate,
      collection.erasure_pending,
    ],
    () => (list ? list.restart() : (list = pager(history))),
  );
  const train = button("Train now", () => trainOnce(place), { tone: "primary" });
  watch.follow(signal, isRunning, (running) => (train.hidden = running));
  const subtitle = "People can be named as soon as they are enrolled. Training fits the model to them.";
  return [heading("Training", subtitle, train), summary, status(place), list.element, details];
}
