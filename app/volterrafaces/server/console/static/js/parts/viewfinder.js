// Marks the face that the webcam is about to enroll, and lets the user choose another.

import { serviceClient } from "../api.js";
import { h } from "../ui/dom.js";
import { placeOf } from "./stage.js";

// A face is taken unasked only if it is this many times as wide as any other.
const CLEAR_LEAD = 1.6;

const centre = ({ x, y, width, height }) => [x + width / 2, y + height / 2];

function isSameFace(before, now) {
  const [[x0, y0], [x1, y1]] = [centre(before), centre(now)];
  const grown = Math.max(now.width / before.width, before.width / now.width);
  return Math.hypot(x1 - x0, y1 - y0) < before.width / 2 && grown < CLEAR_LEAD;
}

/** `look()` gives a `frame`, with the `box` to enroll or else the `trouble`. */
export function viewfinder(camera, signal) {
  const element = h("div");
  let [boxes, marked] = [[], null];
  // Once a marked face has had company, only the user can say who is left when it is lost.
  let crowded = false;

  function follow() {
    const same = marked && boxes.find((box) => isSameFace(marked, box));
    const clear = boxes.length === 1 || boxes[0]?.width >= CLEAR_LEAD * boxes[1]?.width;
    const box = same ?? (clear && !crowded ? boxes[0] : null);
    crowded ||= Boolean(box) && boxes.length > 1;
    return box || null;
  }

  function draw() {
    while (element.children.length > boxes.length) element.lastChild.remove();
    const leftToRight = boxes.toSorted((a, b) => b.x - a.x);
    leftToRight.forEach((box, index) => {
      const frame = element.children[index] ?? element.appendChild(h("button.box", { type: "button" }));
      Object.assign(frame, { ariaLabel: `Face ${index + 1}`, ariaPressed: String(box === marked) });
      Object.assign(frame.style, placeOf(box, camera.size(), true));
      frame.classList.toggle("chosen", box === marked);
      frame.onclick = () => {
        marked = box;
        draw();
      };
    });
  }

  async function look() {
    const frame = await camera.frame();
    boxes = (await serviceClient(signal).send("/detect", frame)).faces.map(({ box }) => box);
    const box = follow();
    // A face that is missed in one frame is looked for in the same place in the next.
    marked = box ?? marked;
    draw();
    if (box) return { frame, box };
    return { trouble: boxes.length ? "Choose the face to enroll: press its box." : "No face is in view." };
  }
  return { element, look };
}
