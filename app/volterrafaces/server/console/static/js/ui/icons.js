// Line icons on a 24-unit grid.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  people: `${ring(9, 8, 3.5)}M2.5 20c.5-7.5 12.5-7.5 13 0M16 5c3.5 1 3.5 5.5 0 6.5M18.5 15c2 1 2.8 3 3 5`,
  person: `${ring(12, 8.5, 4)}M4.5 21c.5-8 14.5-8 15 0`,
  enroll: `${ring(10, 8, 3.5)}M3 20c.5-7.5 13.5-7.5 14 0M19 7v6M16 10h6`,
  identify: "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M9 9v1.5M15 9v1.5M8.5 14.5c2 2.3 5 2.3 7 0",
  training: "M4 4v16h16M8 15l3.5-5 3 2.5L20 6",
  check: `${ring(12, 12, 9)}M8 12.5l3 3 5-6.5`,
  settings: `M3 7h9M18 7h3M3 17h3M12 17h9${ring(15, 7, 3)}${ring(9, 17, 3)}`,
  keys: `${ring(8, 16, 4.5)}M11.5 12.5L20 4M16.5 7.5l3 3`,
  changes: `${ring(12, 12, 9)}M12 7v5l3.5 2`,
  unsorted: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 16.75H20M16.75 13.5V20",
  visits: "M6 21V3h12v18M3 21h18M14.5 12v.5",
  more: `${ring(5, 12, 1)}${ring(12, 12, 1)}${ring(19, 12, 1)}`,
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 15v5h16v-5",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  leave: "M10 4H4v16h6M10 12h11M17 8l4 4-4 4",
  plus: "M12 5v14M5 12h14",
  camera: `M3 7.5h4l2-3h6l2 3h4V19H3z${ring(12, 13, 3.2)}`,
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  folder: "M3 5h6l2.5 3H21v11H3z",
  trash: "M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  move: "M4 12h16M14 6l6 6-6 6",
  warning: "M12 3.5L2.5 20h19zM12 10v4.5M12 17.2v.1",
  info: `${ring(12, 12, 9)}M12 11v5.5M12 7.7v.1`,
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
