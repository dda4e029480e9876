// The API's refusals, in the words that the pages use.

// The API's own words for these give an id.
const WORDS = {
  subject_not_found: "This person is no longer here. They were deleted, or merged into someone else.",
  face_not_found: "This face is no longer here. It was deleted.",
  training_not_found: "This training is no longer here.",
  finding_not_found: "This finding has already been settled.",
  key_not_found: "This key has already been revoked.",
};
const NOUNS = { subject: "person", subjects: "people", "subjects'": "people's" };
// What stands in quotes is a user's name or a field's, and stays as it is.
const QUOTED_OR_NOUN = /(?<!\w)(['"`]).*\1|\bsubject(s'|s\b|\b)/g;

export class ApiError extends Error {
  constructor(status, problem) {
    super(WORDS[problem.code] ?? inPlainWords(problem.detail));
    Object.assign(this, { status, code: problem.code, problem });
  }
}

export const inPlainWords = (detail) => detail.replace(QUOTED_OR_NOUN, (found) => NOUNS[found] ?? found);
export const isAbort = (error) => error.name === "AbortError";

/** Whether waiting is the cure. */
export const isOutage = ({ status, code }) =>
  [0, 408, 502, 503, 504].includes(status) && code !== "storage_full";
