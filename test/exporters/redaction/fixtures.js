import { withoutTags } from "../../../dist/exporters/redaction/placeholder.js";
import { Redactor } from "../../../dist/exporters/redaction/redactor.js";
import { mergeRules } from "../../../dist/exporters/redaction/rules.js";

export const SEEDED = { seed: 20240611, numRuns: 300 };

/** `length` characters that look random. Keys are assembled here so that no secret scanner trips on the tests. */
export const filler = (length) => "q7Zr2Lm9Xc4Vb8Nt".repeat(Math.ceil(length / 16)).slice(0, length);

export const OPENAI_KEY = ["sk", "proj", filler(48)].join("-");
/** Has no known shape, and changes under both JSON and URL escaping. */
export const AWKWARD = 'zq"9\\ w/ü&7+x🔑k';

export function redactorWith(rules = {}, env = {}) {
  return new Redactor(mergeRules(rules), env);
}

/** Redacts with a new redactor each time, and leaves the tags out, which differ from one machine to the next. */
export function untagged(rules, env) {
  const by = (method) => (text) => withoutTags(redactorWith(rules, env)[method](text));
  return { text: by("text"), url: by("url") };
}
