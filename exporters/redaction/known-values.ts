import { unescape as percentDecode } from "node:querystring";
import { dropOldestPast } from "../../src/base/groups.js";
import { type Edit, overlapping, withoutOverlaps } from "./edits.js";
import { isPlaceholder, locatePlaceholders, placeholder, taggedPlaceholder } from "./placeholder.js";
import { mayBeData } from "./secret-names.js";
import { isOrdinary } from "./value-forms.js";

/** A value with a JSON object in it, such as a service account. It spans strings, so no scan of one string finds it. */
const HOLDS_JSON = /\{\s*"[^"]{0,256}"\s*:/;
const CONTEXT_LENGTH = 64;
/** A server meets new tokens for as long as it runs. */
const MAX_LEARNED = 2000;
const MIN_LEARNED_LENGTH = 12;
const MAX_LEARNED_LENGTH = 4096;
const RUN = /[A-Za-z0-9]{8}[A-Za-z0-9]*/g;

/** The secret values that have been seen, in each spelling that they may travel in. */
export class KnownValues {
  /** Those of variables and credential files. Only the `searched` ones are looked for in any text. */
  private readonly placeholders = new Map<string, string>();
  private readonly searched = new Map<string, string>();
  private readonly documents = new Map<string, string>();
  private readonly names = new Set<string>();
  /** Those that a rule found, by their longest run of letters and digits, so that one pass looks for them all. */
  private readonly learned = new Map<string, Map<string, string>>();

  constructor(
    readonly tagOf: (value: string) => string,
    /** Told of each spelling that is looked for from now on. */
    private readonly onLearn: (spelling: string) => void,
  ) {}

  /** True when this changes what is hidden. A value keeps its first name, and a name's later values get a tag. */
  add(name: string, value: string, isSearched: boolean): boolean {
    const secret = value.trim();
    if (secret === "" || isPlaceholder(secret) || (isSearched ? this.searched : this.placeholders).has(value))
      return false;
    const isTagged = this.names.has(name) || mayBeData(name, secret);
    const own = () => (isTagged ? taggedPlaceholder(name, this.tagOf(secret)) : placeholder(name));
    const text = this.placeholders.get(secret) ?? this.learned.get(longestRun(secret))?.get(secret) ?? own();
    this.names.add(name);
    for (const spelling of [...spellingsOf(value), ...spellingsOf(secret)]) {
      if (!this.placeholders.has(spelling)) this.placeholders.set(spelling, text);
      if (isSearched && !this.searched.has(spelling)) this.searched.set(spelling, text);
    }
    if (HOLDS_JSON.test(secret)) this.documents.set(secret, text);
    return true;
  }

  placeholderFor(value: string): string | undefined {
    return this.placeholders.get(value);
  }

  /** The placeholder for a value that a rule found. One that could be nothing else is hidden everywhere from now on. */
  hide(name: string, value: string, identity = value): string {
    const text = this.placeholders.get(value) ?? taggedPlaceholder(name, this.tagOf(identity));
    if (value.length < MIN_LEARNED_LENGTH || value.length > MAX_LEARNED_LENGTH || /\s/.test(value) || isOrdinary(value))
      return text;
    for (const spelling of [value, percentDecode(value), encodeURIComponent(value.toWellFormed())])
      this.learn(spelling, text);
    return text;
  }

  /** What a value is known by, which is the same for the value and for its placeholder. */
  identityOf(value: string): string {
    const text = this.placeholders.get(value) ?? value;
    const [found] = isPlaceholder(text) ? locatePlaceholders(text) : [];
    return found ? (found.tag ?? found.name) : this.tagOf(value);
  }

  /** The tag that the value behind a variable's placeholder would have. */
  tagsBehind(text: string): string[] {
    return [...this.placeholders].flatMap(([value, known]) => (known === text ? this.tagOf(value) : []));
  }

  find(text: string): Edit[] {
    const edits = occurrences(text, this.searched);
    if (edits.length > 0 || this.learned.size === 0) return edits;
    const runs = new Set(text.match(RUN)?.filter((run) => this.learned.has(run)));
    return runs.size === 0
      ? []
      : occurrences(text, new Map([...runs].flatMap((run) => [...(this.learned.get(run) ?? [])])));
  }

  /** Values that are JSON themselves. One that stands as a value in more JSON becomes a string. */
  findDocuments(text: string): Edit[] {
    return occurrences(text, this.documents).map((edit) => {
      const before = text.slice(Math.max(0, edit.start - CONTEXT_LENGTH), edit.start);
      const after = text.slice(edit.end, edit.end + CONTEXT_LENGTH);
      return /[:,[]\s*$/.test(before) && /^\s*[,\]}]/.test(after) ? { ...edit, text: `"${edit.text}"` } : edit;
    });
  }

  private learn(spelling: string, text: string): void {
    const run = longestRun(spelling);
    const known = this.learned.get(run) ?? new Map<string, string>();
    if (run === "" || known.has(spelling)) return;
    // Copies, or they would keep their whole body alive.
    this.learned.set(` ${run}`.slice(1), known.set(` ${spelling}`.slice(1), text));
    dropOldestPast(MAX_LEARNED, known);
    dropOldestPast(MAX_LEARNED, this.learned);
    this.onLearn(spelling);
  }
}

function longestRun(text: string): string {
  return text.match(RUN)?.reduce((longest, other) => (other.length > longest.length ? other : longest)) ?? "";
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
