import { hash } from "node:crypto";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { withSortedKeys } from "../../inspect/diff/content-text.js";

/** Part of what is hashed, so that a fingerprint equals neither another domain's nor a plain hash of the text. */
type Domain = "value" | "error" | "id" | "name" | "path";

/** Of a JSON value. The order of keys does not count. */
export function fingerprint(domain: Domain, value: unknown): string {
  const canonical = JSON.stringify(withSortedKeys(value));
  return `sha256:${hash("sha256", `rewind-otel/adapters/1/${domain}\0${canonical}`)}`;
}

/** The text itself, unless it looks like a secret. */
export function unlessSecret(domain: Domain, text: string, redactor: Redactor): string {
  const isSecret = redactor.text(text) !== text || placeholdersIn(text).length > 0 || holdsToken(text);
  return isSecret ? fingerprint(domain, text) : text;
}

/** A long run that mixes both cases and digits, as keys of an unknown shape do, and words and hex ids do not. */
function holdsToken(text: string): boolean {
  const runs = text.match(/[A-Za-z0-9]{24,}/g) ?? [];
  return runs.some((run) => /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run));
}
