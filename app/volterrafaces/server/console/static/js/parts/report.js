// A model's report: figures, plots and kernels.

import { bars, chart, curve, rule } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { count, headcount, percent } from "../ui/format.js";
import { picture } from "../ui/pictures.js";
import { banner, prose } from "../ui/states.js";

const HELD_OUT =
  "The figures are from held-out faces: each was hidden from the model, then shown to it as a new photo. " +
  "The true figure is within each range 19 times in 20.";

const evenly = (low, high, steps) =>
  Array.from({ length: steps + 1 }, (_, i) => low + ((high - low) * i) / steps);

/** An axis of shares that ends at 100% and starts a round step below the least of them. */
function upToAll(shares) {
  const span = [0.04, 0.2, 0.4, 1].find((each) => 1 - each <= Math.min(...shares));
  return { ticks: evenly(1 - span, 1, 4), format: percent };
}

function figure(title, estimate) {
  const range =
    estimate &&
    `${percent(estimate.low)} to ${percent(estimate.high)}, of ${count(estimate.samples, "trial")}`;
  return h(
    "div.card.figure",
    h("h3", title),
    h("strong", estimate ? percent(estimate.value) : "–"),
    h("small", range ?? "Too few faces to measure"),
  );
}

function scores({ histogram: { edges, enrolled, strangers }, threshold }) {
  const shares = (counts) => {
    const total = counts.reduce((sum, each) => sum + each, 0) || 1;
    return counts.map((each) => each / total);
  };
  const top = Math.ceil(Math.max(0.01, ...shares(enrolled), ...shares(strangers)) / 0.04) * 0.04;
  return chart({
    title: "Scores",
    summary: "The less the two overlap, the better.",
    x: {
      title: "First candidate's score",
      ticks: evenly(edges[0], edges.at(-1), 4),
      format: (v) => v.toFixed(2),
    },
    y: { ticks: evenly(0, top, 4), format: percent },
    marks: [bars("against", edges, shares(strangers)), bars("for", edges, shares(enrolled)), rule(threshold)],
    legend: [
      ["for", "Enrolled"],
      ["against", "Strangers"],
      ["dashed", "Threshold"],
    ],
  });
}

function tradeOff(points, target) {
  const powers = [target, ...points.map(({ rate }) => rate)].map(Math.log10);
  const [low, high] = [Math.floor(Math.min(...powers)), Math.ceil(Math.max(...powers))];
  const ticks = evenly(low, high, high - low).map((power) => 10 ** power);
  const tooltip = (point) =>
    `${percent(point.named)} named` +
    (point.false_matches === null ? "" : `, ${percent(point.false_matches, 2)} of strangers named`);
  return chart({
    title: "People named",
    summary: "A stricter rate names fewer people.",
    x: { title: "False-match rate", log: true, ticks, format: (rate) => percent(rate, 2) },
    y: upToAll(points.map(({ named }) => named)),
    marks: [rule(target), curve(points.map((point) => [point.rate, point.named, tooltip(point)]))],
    legend: [["dashed", "The rate in force"]],
  });
}

function ranks({ cmc }) {
  const last = cmc.at(-1).rank;
  return chart({
    title: "Found among the candidates",
    summary: "How far down the right person stands.",
    x: { title: "Candidates", ticks: [...new Set(evenly(1, last, 3).map(Math.round))], format: String },
    y: upToAll(cmc.map(({ found }) => found)),
    marks: [curve(cmc.map(({ rank, found }) => [rank, found, `${percent(found)} within ${rank}`]))],
  });
}

function kernels(api, model) {
  if (model.engine === "kdda-svm") return null;
  const draw = () => api.get(`/models/${model.version}/kernels`);
  return h(
    "section.card.stack",
    h(
      "div",
      h("h3", model.learned ? "Learned kernels" : "The starter's kernels"),
      h("p.muted", "Laid out like the patches of a face. Blue weights are positive, orange ones negative."),
    ),
    picture("kernels", "The model's kernels", draw, (error) => h("p", error.message)),
  );
}

function fitted(settings) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rows = Object.entries(settings).map(([name, value]) => [h("dt", name), h("dd", text(value))]);
  return h("details.card", h("summary", "The model's settings"), h("dl", rows));
}

export const verdict = ({ report: found }) =>
  found &&
  h("section.card.verdict", h("h2", prose(found.verdict)), found.advice && h("p", prose(found.advice)));

export function report(api, model) {
  const { report: found } = model;
  const measured = found?.trade_off.filter(({ named }) => named !== null);
  const basis = found
    ? `From ${count(found.faces, "face")} of ${headcount(found.subjects)}. ${HELD_OUT}`
    : "The built-in starter answers until the first training, and has no report.";
  return [
    h("div", h("h2", `Version ${model.version}`), h("p.muted", basis)),
    found && [
      found.notes.length > 0 && banner("info", prose(found.notes.join(" "))),
      h(
        "div.columns",
        figure("Named correctly", found.named),
        figure("Strangers named", found.false_match_rate),
        figure("Wrong first candidate", found.error),
      ),
      h(
        "div.columns",
        found.histogram && scores(found),
        measured.length > 1 && tradeOff(measured, found.target_false_match_rate),
        found.cmc.length > 1 && ranks(found),
      ),
    ],
    kernels(api, model),
    found && fitted(found.settings),
  ];
}
