// The console's pages, and which keys see each.

import { may, ownsService } from "./session.js";
import { changes } from "./views/changes.js";
import { check } from "./views/check.js";
import { enroll } from "./views/enroll.js";
import { identify } from "./views/identify.js";
import { keys } from "./views/keys.js";
import { people } from "./views/people.js";
import { aboutPerson, person } from "./views/person.js";
import { settings } from "./views/settings.js";
import { training } from "./views/training.js";
import { unsorted } from "./views/unsorted.js";
import { visits } from "./views/visits.js";

/** A page that is about one person if its address holds an id. */
const either = (ofOne, ofAll) => (place) => (place.detail ? aboutPerson(place, ofOne) : ofAll(place));

export const pagesFor = () =>
  [
    may("write") && { id: "people", title: "People", view: either(person, people) },
    may("write") && { id: "enroll", title: "Enroll", view: either(enroll, enroll) },
    { id: "identify", title: "Identify", view: identify },
    may("write") && { id: "unsorted", title: "Unsorted", view: unsorted },
    may("write") && { id: "visits", title: "Visits", view: either(visits, visits) },
    may("write") && { id: "training", title: "Training", view: training },
    may("write") && { id: "check", title: "Check", view: check },
    may("admin") && { id: "settings", title: "Settings", view: settings },
    ownsService() && { id: "keys", title: "Keys", view: keys, serviceWide: true },
    ownsService() && { id: "changes", title: "Changes", view: changes, serviceWide: true },
  ].filter(Boolean);
