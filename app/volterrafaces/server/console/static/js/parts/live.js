// The webcam's picture with a box for each visit, and a list of the latest visits.

import { fill, h, named } from "../ui/dom.js";
import { clockTime } from "../ui/format.js";
import { banner } from "../ui/states.js";
import { caption } from "./answers.js";
import { placeOf } from "./stage.js";
import { track } from "./tracking.js";

const LISTED = 8;

/** A box stays with its track from frame to frame, so that it glides. */
function boxLayer(camera, onclick) {
  const element = h("div");
  const boxes = new Map();
  function show(tracks) {
    for (const [id, box] of boxes)
      if (!tracks.some((each) => each.id === id) && boxes.delete(id)) box.remove();
    for (const each of tracks) {
      if (!boxes.has(each.id)) boxes.set(each.id, element.appendChild(h("div", { onclick }, h("span.tag"))));
      const box = boxes.get(each.id);
      box.className = `box ${each.decision}`;
      Object.assign(box.style, placeOf(each.box, camera.size(), true));
      if (box.textContent !== caption(each)) fill(box.firstChild, named(caption(each)));
    }
  }
  return { element, show };
}

/** Each visit has one line, from when it is decided. */
function visitList() {
  const element = h("ol.arrivals");
  const lines = new Map();
  function note(visit) {
    if (!lines.has(visit.id)) {
      lines.set(visit.id, h("li.row.spread", h("span"), h("small", clockTime(new Date()))));
      element.prepend(lines.get(visit.id));
    }
    fill(lines.get(visit.id).firstChild, h(visit.subject ? "strong" : "span", named(caption(visit))));
    while (element.children.length > LISTED) element.lastChild.remove();
  }
  return { element, note, forget: (id) => (id === undefined ? lines.clear() : lines.delete(id)) };
}

/** Runs until `signal` aborts or the service refuses. A click on a box calls `freeze`. */
export function identifyLive({ view, side, announce, freeze, keptDays, ...source }) {
  const [layer, visits] = [boxLayer(source.camera, freeze), visitList()];
  const words = h(
    "div",
    h("h2", "Visits"),
    h("p.muted", "Each visit gets one answer. A stranger is “Unknown” once they have left."),
  );
  const kept = keptDays && banner("info", "This collection keeps its visits, and the faces of unknown ones.");
  fill(view, h("div.stage.mirrored", source.camera.video, layer.element));
  fill(side, h("section.card.stack", words, visits.element), kept);
  return track(source, ({ type, tracks = [], visit }) => {
    if (visit) visits.note(visit);
    if (type === "ended" || type === "broken") visits.forget(visit?.id);
    if (type !== "frame" && type !== "broken") return;
    layer.show(tracks);
    announce(tracks);
  });
}
