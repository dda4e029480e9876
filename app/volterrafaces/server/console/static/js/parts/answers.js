// An identification, drawn: a card for each face.

import { may } from "../session.js";
import { h, named } from "../ui/dom.js";
import { apart, count, percent } from "../ui/format.js";
import { picture, thumbnail } from "../ui/pictures.js";
import { share } from "./stage.js";

// A visit is "pending" until the tracker has decided.
const VERDICTS = { match: "Match", unknown: "Unknown", ambiguous: "Ambiguous", pending: "Not named yet" };
const REASONS = {
  below_threshold: "Nobody enrolled is alike enough.",
  poor_quality: "The face is too blurred, small, turned or covered to judge.",
  close_rival: "Two people are too close to call.",
  better_face: "Another face in this photo is more like the same person, and got the name.",
};

export const caption = (face) => face.display_name ?? face.subject ?? VERDICTS[face.decision];

function candidates(face, to) {
  const row = ({ subject, subject_id, score, votes }, rank) =>
    h(
      "li",
      { class: rank === 0 && face.decision },
      may("write") ? h("a", { href: to("people", subject_id) }, named(subject)) : named(subject),
      h(
        "span.meter",
        { "aria-hidden": "true" },
        h("span.level", { style: { width: share(score) } }),
        h("span.mark", { style: { left: share(face.threshold) } }),
      ),
      h("span.score", apart(score, face.threshold)[0]),
      h("small", face.candidates.some((each) => each.votes) && count(votes, "vote")),
    );
  return h("ol.candidates", { "aria-label": "Candidates" }, face.candidates.map(row));
}

/** `action` stands above the candidates, and `more` below. */
export function answerCard(face, { to, action, more }) {
  const [score, threshold] = apart(face.score, face.threshold);
  const reason = face.candidates.length ? REASONS[face.reason] : "Nobody is enrolled yet.";
  return h(
    "section.card.stack.answer",
    h(
      "div",
      h(
        "div.row.spread",
        h("h2", named(caption(face))),
        h(`span.badge.${face.decision}`, VERDICTS[face.decision]),
      ),
      reason && h("p", reason),
      h("p.muted", `Score ${score}, threshold ${threshold}. Quality ${percent(face.quality, 0)}.`),
    ),
    action && h("div.row", action),
    candidates(face, to),
    more,
  );
}

/** The patch votes over the face at `index` of `image`, beside the enrolled face that is most like it. */
export function evidence(api, image, face, index, query) {
  if (!face.explanation) return null;
  const { patches, closest_face_id } = face.explanation;
  const first = face.candidates[0];
  const agreeing = patches.filter((patch) => patch.subject_id === first.subject_id).length;
  const draw = () => api.send("/explain", image, { ...query, face: index });
  const figure = (content, text) => h("figure", content, h("figcaption", text));
  const legend = h(
    "div.legend.votes",
    h("span.for", "For ", named(first.subject)),
    h("span.against", "For others"),
  );
  return [
    h(
      "div.evidence",
      patches.length > 0 &&
        figure(
          picture("face.votes", "Patch votes over the face", draw),
          `${agreeing} of ${patches.length} patches agree`,
        ),
      may("write") && figure(thumbnail(api, closest_face_id), "Closest enrolled face"),
    ),
    patches.length > 0 && legend,
  ];
}
