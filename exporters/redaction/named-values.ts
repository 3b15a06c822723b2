import { unescape as percentDecode } from "node:querystring";
import { COOKIE_HEADER, type CredentialValue } from "./credential-value.js";
import { type Edit, shifted, withoutOverlaps } from "./edits.js";
import { brokenStringEnd, containerEnd, inLiteral, readToken, skipSpace } from "./json-tokens.js";
import { locatePlaceholders } from "./placeholder.js";
import { type Certainty, isCredential, type SecretNames } from "./secret-names.js";
import { isOrdinary, isRandomLiteral, looksRandom } from "./value-forms.js";

const LOOSE_KEY = /"([^"\\\n]{1,128})"[ \t]{0,16}:/g;
const MULTIPART_FIELD = /form-data; name="([^"\r\n]{1,128})"\r\n\r\n/g;
const USERINFO = /^([a-z][a-z0-9+.-]{0,32}:\/\/)([^/?#]*)@/i;
const URL_PARAMETER = /[?&#;]([^?&#;=]{1,128})=/g;
/** Values are matched with `XX*`. Once V8 has compiled many patterns, `X+` takes stack for each character. */
const URL_VALUE = /[^&#][^&#]*/y;
/** The sign is matched first and the name behind it, which keeps the search fast. */
const ASSIGNED = /=(?!=)(?<=([\w.%+[\]-]{1,128})=)/g;
const LABELLED = /(?::| =>)(?= )(?<=([\w-]{3,64})'?(?::| =>))/g;
const FLAG = /--(?<![\w-]--)([\w-]{3,64}) (?!-)/g;
const IN_FORM = /[^&#\s"<>\\][^&#\s"<>\\]*/y;
const IN_CONNECTION_STRING = /(?<=["'{])[^"'}\n][^"'}\n]*|[^;\s"'][^;\s"']*/y;
const QUOTED_OR_WORD = /(?<=")[^"\n][^"\n]*|(?<=')[^'\n][^'\n]*|(?<!["'])[^\s"'`;&|<>\\][^\s"'`;&|<>\\]*/y;
const COOKIES = /[\w.-][\w.-]*=(?![$<{])[^\r\n"'`\\][^\r\n"'`\\]*/y;
const AUTHORIZATION = /(?:[\w-]{1,32} )?[^\s"'`\\,;][^\s"'`\\,;]*(?:, ?[\w-][\w-]*=[^\s"'`\\,][^\s"'`\\,]*){0,16}/y;
const ONE_WORD = /(?:(?:bearer|basic|token) )?[^\s"'`\\,;][^\s"'`\\,;]*/iy;
const CODE = /^[$<{%*]|\$\{|^[\w.][\w.]*[([]|^[\w.][\w.]*[,)][,)]*$/;
const EXAMPLE = /^(?:your|my)[-_]|here$|xxx|\.\.\./i;
const OPENING_LENGTH = 512;

/** Where a secret value ends, and the edits that hide it. */
type Found = { end: number; edits: Edit[] };
/** `whole` is false when the text stopped being JSON inside the value. */
type Member = Found & { whole: boolean };

/** Finds the values that go under a secret name: in JSON, forms, URLs, headers, command lines and `NAME=value` lines. */
export class NamedValues {
  constructor(
    readonly names: SecretNames,
    private readonly credential: CredentialValue,
  ) {}

  /** The edits to `value`, if it is secret under a name of that certainty. */
  under(name: string, value: string, certainty: Certainty | undefined): Edit[] {
    if (!certainty) return [];
    // On replay the agent may have a placeholder where it had a secret, with the same text around it.
    const isSecret = isCredential(certainty, value) || (locatePlaceholders(value).length > 0 && !/\s/.test(value));
    return isSecret ? this.credential.hide(name, value) : [];
  }

  /** The same, for a value that only stands near the name, and so may be a message about it or the next name of a list. */
  near(name: string, value: string): Edit[] {
    const isSure = COOKIE_HEADER.test(name) || this.names.isChosen(name);
    if (!isSure && isOrdinary(value) && /^[a-z-]|\s/.test(name + value)) return [];
    return this.under(name, value, isSure ? "certain" : this.names.field(name) && "password");
  }

  /** The value of the JSON member whose key ends at `keyEnd`, if that value is secret and not hidden yet. */
  member(text: string, key: string, keyEnd: number): Member | undefined {
    const certainty = this.names.field(key);
    if (!certainty) return undefined;
    const start = skipSpace(text, skipSpace(text, keyEnd) + 1);
    const token = readToken(text, start);
    if (token?.kind === "string") {
      const edits = this.under(key, token.value, certainty);
      return edits.length > 0 ? { end: token.end, whole: true, edits: inLiteral(text, start, edits) } : undefined;
    }
    if (text[start] === '"') {
      const end = brokenStringEnd(text, start);
      const found = this.found(start + 1, text.slice(start + 1, end), key, certainty);
      return found && { ...found, whole: false };
    }
    if (!this.names.isChosen(key) || (token?.kind !== "scalar" && token?.kind !== "open")) return undefined;
    const { end, whole } = token.kind === "open" ? containerEnd(text, token.end) : { end: token.end, whole: true };
    return { end, whole, edits: [{ start, end, text: `"${this.credential.opaque(text.slice(start, end))}"` }] };
  }

  /** In text that is not JSON. */
  inText(text: string): Edit[] {
    const edits: Edit[][] = [];
    if (text.includes('"')) {
      edits.push(this.each(text, LOOSE_KEY, (key, end) => this.member(text, key, end - 1)));
      edits.push(this.each(text, MULTIPART_FIELD, (name, start) => this.multipartField(text, name, start)));
    }
    edits.push(this.each(text, ASSIGNED, (name, start) => this.assigned(text, name, start)));
    edits.push(this.each(text, LABELLED, (name, start) => this.labelled(text, name, start)));
    edits.push(this.each(text, FLAG, (name, start) => this.loose(text, name, start, QUOTED_OR_WORD)));
    return withoutOverlaps(edits.flat());
  }

  inUrl(url: string): Edit[] {
    const [, scheme = "", userinfo = ""] = USERINFO.exec(url) ?? [];
    const [user = ""] = userinfo.split(":", 1);
    const password = userinfo.slice(user.length + 1);
    const hide = (start: number, value: string) => this.found(start, value, "", "certain")?.edits ?? [];
    return withoutOverlaps([
      ...hide(scheme.length, user),
      ...hide(scheme.length + user.length + 1, password),
      ...this.each(url, URL_PARAMETER, (name, start) => this.parameter(url, name, start, URL_VALUE, true)),
    ]);
  }

  private multipartField(text: string, name: string, start: number): Found | undefined {
    const certainty = this.names.field(name);
    const boundary = certainty ? text.indexOf("\r\n--", start) : start;
    return this.found(start, text.slice(start, boundary < 0 ? text.length : boundary), name, certainty);
  }

  /** What comes before `name=` tells a URL or a form from a connection string, a command line or source code. */
  private assigned(text: string, name: string, start: number): Found | undefined {
    const from = start - name.length - 1;
    const lead = text.charAt(from - 1);
    const isInUrl = /[?&#]/.test(lead);
    if (isInUrl || (from === 0 && /^[a-z]/.test(name) && !/\s/.test(text)))
      return /[${]/.test(text.charAt(start)) ? undefined : this.parameter(text, name, start, IN_FORM, isInUrl);
    if (!this.names.parameter(name) || (name === "PWD" && lead !== ";")) return undefined;
    const before = text.slice(Math.max(0, from - 256), from);
    if (/\w=[^;\n]*; ?$/.test(before)) {
      const at = start + Number(/["'{]/.test(text.charAt(start)));
      if (isNoValue(openingAt(text, at, IN_CONNECTION_STRING))) return undefined;
      const certainty = this.names.field(name.replace(/^pwd$/i, "password"));
      return this.found(at, valueAt(text, at, IN_CONNECTION_STRING), name, certainty);
    }
    // Elsewhere `password=word` is more often an argument in source code than a setting.
    const isSetting = /^[A-Z-]/.test(name) || /\w=[^\s,]+ $/.test(before);
    return this.loose(text, name, start, QUOTED_OR_WORD, isSetting ? undefined : isRandomLiteral);
  }

  /** `Name: value`, as in a request's head, in `curl -H`, in YAML, or in an object that was printed. */
  private labelled(text: string, name: string, start: number): Found | undefined {
    if (!this.names.field(name)) return undefined;
    const at = start + (/^ +(?:\[\s{0,16})?['"]?/.exec(text.slice(start, start + 32))?.[0].length ?? 0);
    if (COOKIE_HEADER.test(name)) return this.found(at, valueAt(text, at, COOKIES), name, "certain");
    const value = valueAt(text, at, /authorization$/i.test(name) ? AUTHORIZATION : ONE_WORD);
    const isHeader = /-|^authorization$/i.test(name);
    const isValue = isHeader ? !isOrdinary(value) && !/[()]/.test(value) : isRandomLiteral(value);
    return isValue && !isNoValue(value) ? this.found(at, value, name, "certain") : undefined;
  }

  /** Outside a URL or a form, words after a name are prose or code more often than not. */
  private loose(text: string, name: string, start: number, values: RegExp, isValue = (_: string) => true) {
    const certainty = this.names.field(name);
    if (!certainty) return undefined;
    const at = start + Number(/["']/.test(text.charAt(start)));
    const opening = openingAt(text, at, values);
    const mayBeWord = text[start - 1] === "=" && /pass/i.test(name);
    if (isNoValue(opening) || !isValue(opening) || (isOrdinary(opening) && !mayBeWord)) return undefined;
    const value = valueAt(text, at, values);
    return this.found(at, value, name, certainty === "certain" && !this.names.isChosen(name) ? "password" : certainty);
  }

  private parameter(text: string, encoded: string, start: number, values: RegExp, isInUrl: boolean): Found | undefined {
    const whole = percentDecode(encoded.replaceAll("+", " "));
    const certaintyOf = (name: string) => (isInUrl ? this.names.parameter(name) : this.names.field(name));
    // Forms spell nesting as `user[password]`.
    const name = [whole, ...whole.split(/[[\]]/)].find(certaintyOf);
    if (name === undefined) return undefined;
    const value = valueAt(text, start, values);
    const decoded = percentDecode(value);
    const certainty = (isInUrl ? this.names.parameterWith(name, decoded) : this.names.field(name)) as Certainty;
    return value !== decoded && !isCredential(certainty, decoded)
      ? undefined
      : this.found(start, value, name, certainty);
  }

  private found(start: number, value: string, name: string, certainty: Certainty | undefined): Found | undefined {
    const edits = this.under(name, value, certainty).map((edit) => shifted(edit, start));
    return value === "" ? undefined : { end: start + value.length, edits };
  }

  /** Goes on after each value, not inside it: names nested in one another would otherwise cost quadratic time. */
  private each(text: string, names: RegExp, read: (name: string, end: number) => Found | undefined): Edit[] {
    const edits: Edit[] = [];
    for (let from = 0; ; ) {
      names.lastIndex = from;
      const match = names.exec(text);
      if (!match) return edits;
      const end = names.lastIndex;
      const found = read(match[1] ?? "", end);
      for (const edit of found?.edits ?? []) edits.push(edit);
      from = found?.end ?? end;
    }
  }
}

function valueAt(text: string, start: number, values: RegExp): string {
  values.lastIndex = start;
  return values.exec(text)?.[0] ?? "";
}

/** A value is judged by this much. One that is no secret is searched for more names, whose values would all be read again. */
function openingAt(text: string, start: number, values: RegExp): string {
  return valueAt(text.slice(0, start + OPENING_LENGTH), start, values);
}

/** Source code or documentation, where a value would stand. */
function isNoValue(text: string): boolean {
  return CODE.test(text) || (EXAMPLE.test(text) && !looksRandom(text));
}
