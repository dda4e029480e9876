// Plots in SVG.

import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [340, 210];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, WIDTH - 14, 10, HEIGHT - 40];

/** An axis is `{ticks, format, title, log}`, and spans its ticks. */
function scale({ ticks, log }, from, to) {
  const warp = log ? Math.log : (value) => value;
  const [low, high] = [warp(ticks[0]), warp(ticks.at(-1))];
  return (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
}

/** `marks` are functions of the two scales, such as those below. `legend` is [series, label] pairs. */
export function chart({ title, summary, x, y, marks, legend = [] }) {
  const [toX, toY] = [scale(x, LEFT, RIGHT), scale(y, BOTTOM, TOP)];
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}. ${summary}` },
    y.ticks.map((tick) => [
      svg("line.grid", { x1: LEFT, x2: RIGHT, y1: toY(tick), y2: toY(tick) }),
      svg("text", { x: LEFT - 7, y: toY(tick) + 4, "text-anchor": "end" }, y.format(tick)),
    ]),
    x.ticks.map((tick) =>
      svg("text", { x: toX(tick), y: BOTTOM + 16, "text-anchor": "middle" }, x.format(tick)),
    ),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 5, "text-anchor": "middle" }, x.title),
    marks.map((mark) => mark(toX, toY)),
  );
  const key = h(
    "div.legend",
    legend.map(([series, label]) => h(`span.${series}`, label)),
  );
  return h("figure.chart.card", h("figcaption", h("h3", title), h("p.muted", summary)), plot, key);
}

/** `points` are [x, y, tooltip]. */
export const curve = (points) => (toX, toY) => [
  svg("polyline.curve", { points: points.map(([x, y]) => `${toX(x)},${toY(y)}`).join(" ") }),
  points.map(([x, y, tooltip]) => svg("circle.dot", { cx: toX(x), cy: toY(y), r: 3 }, svg("title", tooltip))),
];

export const bars = (series, edges, heights) => (toX, toY) =>
  heights.map((height, index) =>
    svg(`rect.${series}`, {
      x: toX(edges[index]),
      y: toY(height),
      width: Math.max(toX(edges[index + 1]) - toX(edges[index]) - 1, 0.5),
      height: BOTTOM - toY(height),
    }),
  );

export const rule = (x) => (toX) => svg("line.rule", { x1: toX(x), x2: toX(x), y1: TOP, y2: BOTTOM });
