import { around, type Edit, type Match, type Range, withoutOverlaps } from "./edits.js";
import type { KnownValues } from "./known-values.js";
import { findPatterns } from "./patterns.js";
import { locatePlaceholders, MAIL_DOMAIN, placeholder, TAG_LENGTH, taggedPlaceholder } from "./placeholder.js";
import { type PersonalData, presetFinder } from "./presets.js";
import { compilePattern, type RedactionRules } from "./rules.js";
import { findShapes } from "./shapes.js";

/** A signature follows from the rest of its token or request and from a key, which replay may not have. So it has no tag. */
export const SIGNATURE = placeholder("SIGNATURE");
/** An agent may put an address in lower case, and so its placeholder. */
const HIDDEN_ADDRESS = new RegExp(`^__redacted_email_([a-z]{${TAG_LENGTH}})__(?:@|%40)${MAIL_DOMAIN}$`);

/** Finds the values that are secret by their own form: key shapes, personal data and the user's patterns. */
export class BareValues {
  private readonly patterns: RegExp[];
  private readonly findPersonal: (text: string) => PersonalData[];

  constructor(
    { patterns, presets = [] }: RedactionRules,
    private readonly known: KnownValues,
    /** Redacts a token's claims. */
    private readonly redact: (text: string) => string,
  ) {
    this.patterns = patterns.map(compilePattern);
    this.findPersonal = presetFinder(presets);
  }

  find(text: string): Edit[] {
    const shapes = findShapes(text);
    const tokens = shapes.filter(({ name }) => name === "JWT");
    let edits = this.outside(text, shapes, tokens, (name, value) => this.secret(name, value));
    if (edits.length === 0) edits = tokens.flatMap((token) => this.inToken(text, token));
    if (edits.length === 0) edits = this.personal(text);
    return edits.length === 0 ? this.chosen(text, tokens) : edits;
  }

  /** What stands for a JSON number, if it is secret. A phone number there would be any number of its length. */
  number(digits: string, byPatterns: boolean): string | undefined {
    const known = this.known.find(digits).find(({ end }) => end === digits.length);
    if (known?.start === 0) return known.text;
    const card = digits.length >= 14 ? this.personal(digits)[0] : undefined;
    const isChosen = byPatterns && findPatterns(digits, this.patterns).length > 0;
    return card?.text ?? (isChosen ? taggedPlaceholder("PATTERN", this.known.tagOf(digits)) : undefined);
  }

  /** The parts of a text that are redacted already: placeholders, and tokens with one for a signature. */
  done(text: string): Range[] {
    const present = locatePlaceholders(text);
    const tokens = present.length > 0 ? findShapes(text).filter(({ name }) => name === "JWT") : [];
    return withoutOverlaps<Range>([...tokens, ...present]);
  }

  /** Basic credentials are known by their two parts, since on replay the agent encodes a placeholder in them. */
  secret(name: string, value: string): string {
    const parts = name === "BASIC_AUTH" ? /^([^:]*):(.*)$/s.exec(Buffer.from(value, "base64").toString()) : undefined;
    return this.known.hide(
      name,
      value,
      parts
        ?.slice(1)
        .map((part) => this.known.identityOf(part))
        .join(),
    );
  }

  /** A token keeps its header and its claims, which apps read. With no signature it opens nothing. */
  private inToken(text: string, { start, end }: Range): Edit[] {
    const [header = "", claims = "", signature = ""] = text.slice(start, end).split(".");
    const decoded = Buffer.from(claims, "base64url").toString();
    const redacted = this.redact(decoded);
    const kept = redacted === decoded ? claims : Buffer.from(redacted).toString("base64url");
    if (kept === claims && signature === SIGNATURE) return [];
    return [{ start: start + header.length + 1, end, text: `${kept}.${SIGNATURE}` }];
  }

  private personal(text: string): Edit[] {
    const found = withoutOverlaps(this.findPersonal(text));
    return found.flatMap(({ name, start, end, identity }) => {
      const value = text.slice(start, end);
      if (locatePlaceholders(value).length > 0) return [];
      const hidden = taggedPlaceholder(name, HIDDEN_ADDRESS.exec(identity)?.[1] ?? this.known.tagOf(identity));
      return {
        start,
        end,
        text: name === "EMAIL" ? `${hidden}${value.includes("@") ? "@" : "%40"}${MAIL_DOMAIN}` : hidden,
      };
    });
  }

  private chosen(text: string, tokens: Range[]): Edit[] {
    const hide = (name: string, value: string) => taggedPlaceholder(name, this.known.tagOf(value));
    return this.outside(text, findPatterns(text, this.patterns), tokens, hide);
  }

  private outside(
    text: string,
    matches: Match[],
    tokens: Range[],
    hide: (name: string, value: string) => string,
  ): Edit[] {
    if (matches.length === 0) return [];
    const kept = withoutOverlaps<Range>([...tokens, ...locatePlaceholders(text)]);
    const parts = withoutOverlaps(matches).flatMap((match) => around(match, kept));
    return parts.map(({ name, start, end }) => ({ start, end, text: hide(name, text.slice(start, end)) }));
  }
}
