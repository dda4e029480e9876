// The console's pages, and which keys see each.

import { may, ownsService } from "./session.js";
import { check } from "./views/check.js";
import { enroll } from "./views/enroll.js";
import { identify } from "./views/identify.js";
import { keys } from "./views/keys.js";
import { people } from "./views/people.js";
import { person } from "./views/person.js";
import { settings } from "./views/settings.js";
import { training } from "./views/training.js";

const peopleOrPerson = (place) => (place.detail ? person(place) : people(place));

export const pagesFor = () =>
  [
    may("write") && { id: "people", title: "People", view: peopleOrPerson },
    may("write") && { id: "enroll", title: "Enroll", view: enroll },
    { id: "identify", title: "Identify", view: identify },
    may("write") && { id: "training", title: "Training", view: training },
    may("write") && { id: "check", title: "Check", view: check },
    may("admin") && { id: "settings", title: "Settings", view: settings },
    ownsService() && { id: "keys", title: "Keys", view: keys },
  ].filter(Boolean);
