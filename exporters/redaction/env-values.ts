import { type Edit, overlapping, withoutOverlaps } from "./edits.js";
import { isPlaceholder, locatePlaceholders, placeholder } from "./placeholder.js";

/** A value with a JSON object in it, such as a service account. It spans strings, so no scan of one string finds it. */
const HOLDS_JSON = /\{\s*"[^"]{0,256}"\s*:/;
const CONTEXT_LENGTH = 64;

/** The secret values seen in the environment, in each spelling that they may travel in. */
export class EnvValues {
  private readonly placeholders = new Map<string, string>();
  private readonly documents = new Map<string, string>();

  /** True when the value is new. A value keeps the first name that it was seen under. */
  add(name: string, value: string): boolean {
    const secret = value.trim();
    if (secret === "" || isPlaceholder(secret) || this.placeholders.has(value)) return false;
    const text = this.placeholders.get(secret) ?? placeholder(name);
    for (const spelling of [...spellingsOf(value), ...spellingsOf(secret)]) {
      if (!this.placeholders.has(spelling)) this.placeholders.set(spelling, text);
    }
    if (HOLDS_JSON.test(secret)) this.documents.set(secret, text);
    return true;
  }

  placeholderFor(value: string): string | undefined {
    return this.placeholders.get(value);
  }

  find(text: string): Edit[] {
    return occurrences(text, this.placeholders);
  }

  /** Values that are JSON themselves. One that stands as a value in more JSON becomes a string. */
  findDocuments(text: string): Edit[] {
    return occurrences(text, this.documents).map((edit) => {
      const before = text.slice(Math.max(0, edit.start - CONTEXT_LENGTH), edit.start);
      const after = text.slice(edit.end, edit.end + CONTEXT_LENGTH);
      return /[:,[]\s*$/.test(before) && /^\s*[,\]}]/.test(after) ? { ...edit, text: `"${edit.text}"` } : edit;
    });
  }
}

function spellingsOf(value: string): string[] {
  const escaped = JSON.stringify(value).slice(1, -1);
  const wellFormed = value.toWellFormed();
  return [
    value,
    escaped,
    JSON.stringify(escaped).slice(1, -1),
    encodeURIComponent(wellFormed),
    encodeURI(wellFormed),
    new URLSearchParams({ "": value }).toString().slice(1),
  ];
}

function occurrences(text: string, placeholders: Map<string, string>): Edit[] {
  const matches: Edit[] = [];
  for (const [value, replacement] of placeholders) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      matches.push({ start, end: start + value.length, text: replacement });
    }
  }
  if (matches.length === 0) return matches;
  const present = locatePlaceholders(text);
  return withoutOverlaps(matches.filter((match) => overlapping(present, match).length === 0));
}
