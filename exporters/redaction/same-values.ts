import type { KnownValues } from "./known-values.js";
import { locatePlaceholders, type PlaceholderAt } from "./placeholder.js";
import type { Environment } from "./secret-names.js";
import { haveSameKey } from "./tags.js";
import { isOrdinary } from "./value-forms.js";

const MAX_VALUE_LENGTH = 16 * 1024;
/** Format 1 gave these, with no tag, to text that is now kept in part or in whole. */
const ANY_TEXT = ["VALUE", "ARGUMENT", "JWT", "BEARER"];

/** A recorded placeholder and what stands in its place now, where nothing shows whether they are the same value. */
type Guess = [recorded: string, live: string];

/** What must be assumed for a comparison to succeed. */
export interface Assumptions {
  guesses: Guess[];
  /** Set when a placeholder with no tag was taken for the live text. */
  isUnchecked: boolean;
}

/**
 * Compares a recorded text with a live one, both redacted. Tags tell whether two hidden values are the same, if one key
 * made both. Else each recorded value may stand for one live value, and no two for the same, and the user is told.
 */
export class SameValues {
  private readonly liveOf = new Map<string, string>();
  private readonly taken = new Set<string>();
  private assumed: Assumptions = { guesses: [], isUnchecked: false };

  constructor(
    private readonly known: KnownValues,
    private readonly env: Environment,
    private readonly onGuess: () => void,
  ) {}

  /** Runs a comparison that may call `agree` many times. If it succeeds and is acted on, give the result to `keep`. */
  attempt(compare: () => boolean): Assumptions | undefined {
    const assumed = { guesses: [], isUnchecked: false };
    this.assumed = assumed;
    const isSame = compare();
    this.assumed = { guesses: [], isUnchecked: false };
    return isSame ? assumed : undefined;
  }

  keep({ guesses, isUnchecked }: Assumptions): void {
    for (const [recorded, live] of guesses) {
      this.liveOf.set(recorded, live);
      this.taken.add(live);
    }
    if (guesses.length > 0 || isUnchecked) this.onGuess();
  }

  /** Both at once, for one text alone. */
  same(recorded: string, live: string): boolean {
    const assumed = this.attempt(() => this.agree(recorded, live));
    if (assumed) this.keep(assumed);
    return assumed !== undefined;
  }

  agree(recorded: string, live: string): boolean {
    const hidden = recorded === live ? [] : locatePlaceholders(recorded);
    if (hidden.length === 0) return recorded === live;
    if (!live.startsWith(recorded.slice(0, hidden[0]?.start))) return false;
    const present = new Map(locatePlaceholders(live).map((one) => [one.start, one]));
    let at = hidden[0]?.start ?? 0;
    for (const [index, before] of hidden.entries()) {
      const next = hidden[index + 1];
      const between = recorded.slice(before.end, next?.start);
      const now = present.get(at);
      const end = now?.end ?? (next ? live.indexOf(between, at + 1) : live.length - between.length);
      if (end <= at || !live.startsWith(between, end)) return false;
      if (!this.isSame(before, now, live.slice(at, end))) return false;
      at = end + between.length;
    }
    return at === live.length;
  }

  /** `text` is what the live text has in the place of `before`, and `now` is set if that is a placeholder. */
  private isSame(before: PlaceholderAt, now: PlaceholderAt | undefined, text: string): boolean {
    const { guesses } = this.assumed;
    if (text.length > MAX_VALUE_LENGTH) return false;
    if (now && now.tag === before.tag && (now.tag !== undefined || now.name === before.name)) return true;
    if (before.tag === undefined) {
      if (!now && this.env[before.name] === text) return true;
      const mayBe = now?.name === before.name || (ANY_TEXT.includes(before.name) && !/[&"\n]/.test(text));
      this.assumed.isUnchecked ||= mayBe;
      return mayBe;
    }
    // A value is in the clear, or named after a variable, if this run has come by it in another way.
    const tags = now ? (now.tag ? [now.tag] : this.known.tagsBehind(text)) : [this.known.tagOf(text)];
    const [tag] = tags;
    if (tag === undefined || haveSameKey(tag, before.tag)) return tags.includes(before.tag);
    if (!now && (isOrdinary(text) || /\s/.test(text))) return false;
    const paired = this.liveOf.get(before.tag) ?? guesses.find(([recorded]) => recorded === before.tag)?.[1];
    if (paired !== undefined) return paired === tag;
    if (this.taken.has(tag) || guesses.some(([, live]) => live === tag)) return false;
    guesses.push([before.tag, tag]);
    return true;
  }
}
