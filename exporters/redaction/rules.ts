import { option } from "../../src/base/advice.js";
import { RewindError } from "../../src/base/errors.js";
import { asObject } from "../../src/base/json.js";
import { PRESET_NAMES } from "./presets.js";

/** What the user asked to have redacted. Stored in sessions, so it must hold no secret itself. */
export interface RedactionRules {
  /** Regular expression sources. */
  patterns: string[];
  /** JSON keys, header names and query names, in any case. */
  keys: string[];
  /** Names of environment variables whose values are secret. */
  env: string[];
  /** Kinds of personal data. Absent when there are none. */
  presets?: string[];
}

export const NO_RULES: RedactionRules = { patterns: [], keys: [], env: [] };

export function mergeRules(...all: (Partial<RedactionRules> | undefined)[]): RedactionRules {
  const union = (field: keyof RedactionRules) => [...new Set(all.flatMap((rules) => rules?.[field] ?? []))];
  const presets = union("presets");
  return {
    patterns: union("patterns"),
    keys: union("keys"),
    env: union("env"),
    ...(presets.length > 0 && { presets }),
  };
}

/** Reads stored rules, keeping whatever is usable: a bad rule must not make a session unreadable. */
export function parseRules(stored: unknown): RedactionRules {
  const [patterns = [], keys, env, presets] = ["patterns", "keys", "env", "presets"].map((field) =>
    stringsIn(asObject(stored)[field]),
  );
  return mergeRules({ patterns: patterns.filter(compiles), keys, env, presets });
}

export function checkRules(rules: RedactionRules): void {
  const unknown = rules.presets?.find((name) => !PRESET_NAMES.includes(name));
  if (unknown !== undefined) {
    const next = `Choose from ${PRESET_NAMES.join(", ")}.`;
    throw new RewindError("BAD_INPUT", `${JSON.stringify(unknown)} is not a redaction preset.`, { next });
  }
  for (const [index, source] of rules.patterns.entries()) {
    // The pattern is named by position: it may be the secret, and this message may end up in a CI log.
    checkPattern(source, rules.patterns.length > 1 ? `Redaction pattern ${index + 1}` : "The redaction pattern");
  }
}

/** Unicode mode allows `\p{L}` but refuses everyday escapes such as `\-`, so it is used only where it is needed. */
export function compilePattern(source: string): RegExp {
  return new RegExp(source, /\\[pPu]\{/.test(source) ? "gu" : "g");
}

function checkPattern(source: string, subject: string): void {
  if (!compiles(source)) {
    const next = `Give ${option("redact")} a JavaScript regular expression with no slashes around it, such as 'ACME-[0-9]{8}'.`;
    throw new RewindError("BAD_INPUT", `${subject} is not a valid regular expression.`, { next });
  }
  const pattern = compilePattern(source);
  if ("".search(pattern) >= 0) {
    const next = "Make it need at least one character, for example with + in place of *.";
    throw new RewindError("BAD_INPUT", `${subject} matches the empty string.`, { next });
  }
  if (spellsItsOwnMatch(source, pattern)) {
    const next = `Put the secret in an environment variable and pass its name: ${option("redactEnv", "NAME")}.`;
    throw new RewindError("BAD_INPUT", `${subject} matches its own text, and patterns are stored with the session.`, {
      next,
    });
  }
}

/** Escaping the dots of a literal secret, or anchoring it, does not hide it from a reader. */
function spellsItsOwnMatch(source: string, pattern: RegExp): boolean {
  const literal = source.replace(/^\^|\$$|\\b/g, "").replace(/\\(\W)/g, "$1");
  return source.search(pattern) >= 0 || literal.match(pattern)?.[0] === literal;
}

function compiles(source: string): boolean {
  try {
    compilePattern(source);
    return true;
  } catch {
    return false;
  }
}

function stringsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string" && item !== "") : [];
}
