import { type BareValues, SIGNATURE } from "./bare-values.js";
import { around, type Edit, shifted } from "./edits.js";
import type { KnownValues } from "./known-values.js";
import { isPlaceholder, taggedPlaceholder } from "./placeholder.js";
import { KNOWN_SCHEME } from "./secret-names.js";
import { isOrdinary } from "./value-forms.js";

export const COOKIE_HEADER = /(?:^|[-_.])cookie2?$/i;
const COOKIE = /(?<=^|[;,] ?)([^\s=;,]{1,256})="?([^\s;,"]+)/g;
const COOKIE_ATTRIBUTE = /^(?:expires|max-age|domain|path|samesite|priority|version|comment)$/i;
const COOKIE_SETTING = /^(?:[a-z_-]{1,5}|\d{1,3})$/i;
const SESSION_COOKIE = /sid|sess|auth|token|key|pass|secret|[cx]srf/i;
const SCHEME = /^(?:[A-Za-z][\w-]{0,31}) +(?=\S)/;
const SIGNED = /(?:signature|response)=/i;
const SIGNATURE_NAME = /^(?:x-[\w-]+-|oauth_)signature$/i;

/** Hides a value that is a credential by its name, and keeps the shape that an app needs of it. */
export class CredentialValue {
  constructor(
    private readonly known: KnownValues,
    private readonly bare: BareValues,
  ) {}

  hide(name: string, value: string): Edit[] {
    if (value === "" || isPlaceholder(value)) return [];
    if (SIGNATURE_NAME.test(name)) return [{ start: 0, end: value.length, text: SIGNATURE }];
    const known = this.known.placeholderFor(value);
    if (known) return [{ start: 0, end: value.length, text: known }];
    if (COOKIE_HEADER.test(name)) return this.cookies(value);
    const hasScheme = /authorization$/i.test(name) || KNOWN_SCHEME.test(value);
    const scheme = (hasScheme && SCHEME.exec(value)?.[0]) || "";
    const rest = value.slice(scheme.length);
    if (scheme && SIGNED.test(rest)) return [{ start: scheme.length, end: value.length, text: SIGNATURE }];
    return this.whole(rest, /^basic /i.test(scheme) ? "BASIC_AUTH" : "VALUE").map((edit) =>
      shifted(edit, scheme.length),
    );
  }

  /**
   * What would be hidden anywhere goes first, and a later pass takes the rest. So the result is the same on replay, when
   * the agent builds the value around a placeholder.
   */
  whole(value: string, name = "VALUE"): Edit[] {
    const known = this.known.placeholderFor(value);
    if (known) return [{ start: 0, end: value.length, text: known }];
    const inside = this.known.find(value);
    const edits = inside.length > 0 ? inside : this.bare.find(value);
    if (edits.length > 0) return edits;
    const done = this.bare.done(value);
    return around({ start: 0, end: value.length }, done).flatMap((part) => {
      const text = value.slice(part.start, part.end);
      return done.length > 0 && !/[\p{L}\p{N}]/u.test(text) ? [] : { ...part, text: this.bare.secret(name, text) };
    });
  }

  /** One placeholder for JSON that is no string. */
  opaque(json: string): string {
    return this.known.placeholderFor(json) ?? taggedPlaceholder("VALUE", this.known.tagOf(json));
  }

  /** A cookie keeps its name and attributes. A setting such as `lang=nb` keeps its value too. */
  private cookies(text: string): Edit[] {
    if (!text.includes("=")) return isOrdinary(text) ? [] : this.whole(text, "COOKIE");
    return [...text.matchAll(COOKIE)].flatMap(({ 0: pair, 1: name = "", 2: value = "", index }) => {
      const isAttribute = index > 0 && COOKIE_ATTRIBUTE.test(name);
      const isSetting = COOKIE_SETTING.test(value) && !SESSION_COOKIE.test(name);
      if (isAttribute || isSetting || /^[$<{]/.test(value)) return [];
      return this.whole(value, "COOKIE").map((edit) => shifted(edit, index + pair.length - value.length));
    });
  }
}
