import { checkRules, mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { ConfigurationError } from "../base/errors.js";

/** What to redact besides credentials, known key shapes and secret-named variables. */
export interface RedactOption {
  /** Regular expressions, or their sources. */
  patterns?: readonly (string | RegExp)[];
  /** JSON keys, header names and query names. */
  keys?: readonly string[];
  /** Environment variables whose values are secret. */
  env?: readonly string[];
}

export function rulesOf({ patterns = [], keys = [], env = [] }: RedactOption = {}): RedactionRules {
  const rules = mergeRules({ patterns: patterns.map(sourceOf), keys: [...keys], env: [...env] });
  checkRules(rules);
  return rules;
}

/** Rules are stored as sources alone. Dropping a flag would quietly leave secrets behind, so it is refused. */
function sourceOf(pattern: string | RegExp): string {
  if (typeof pattern === "string") return pattern;
  const flags = pattern.flags.replace(/[gd]/g, "");
  if (flags === "") return pattern.source;
  throw new ConfigurationError(`A redaction pattern cannot have the flag "${flags}".`, {
    next: "Spell it out in the pattern, as in [Ss]ecret.",
  });
}
