import { unescape as percentDecode } from "node:querystring";
import { type Edit, type Range, withoutOverlaps } from "./edits.js";
import type { EnvValues } from "./env-values.js";
import { brokenStringEnd, containerEnd, readToken, skipSpace } from "./json-tokens.js";
import { isPlaceholder, placeholder } from "./placeholder.js";
import type { SecretNames } from "./secret-names.js";

const LOOSE_KEY = /"([^"\\\n]{1,128})"[ \t]{0,16}:/g;
const FORM_NAME = /(?:^|[?&])([\w.%+[\]-]{1,128})=/g;
/** A value that opens with `$` or `{` is a template in source code. */
const FORM_VALUE = /(?![${])[^&#\s"<>\\]+/y;
const MULTIPART_FIELD = /form-data; name="([^"\r\n]{1,128})"\r\n\r\n/g;
const USERINFO = /^([a-z][a-z0-9+.-]{0,32}:\/\/)([^/?#]*)@/i;
const URL_PARAMETER = /[?&#;]([^?&#;=]{1,128})=/g;
const URL_VALUE = /[^&#]+/y;

/** Where a secret value ends, and the edit that hides it unless it is hidden already. */
type Found = { end: number; edits: Edit[] };
/** `whole` is false when the text stopped being JSON inside the value. */
type Member = Found & { whole: boolean };

/** Finds the values that go under a secret name: in JSON, in forms and in URLs. */
export class NamedValues {
  constructor(
    private readonly names: SecretNames,
    private readonly env: EnvValues,
  ) {}

  /** The value of the JSON member whose key ends at `keyEnd`, if that value is secret. */
  member(text: string, key: string, keyEnd: number): Member | undefined {
    if (!this.names.isField(key)) return undefined;
    const start = skipSpace(text, skipSpace(text, keyEnd) + 1);
    const token = readToken(text, start);
    if (token?.kind === "string") {
      return { end: token.end, whole: true, edits: this.hide({ start: start + 1, end: token.end - 1 }, token.value) };
    }
    if (text[start] === '"') {
      const content = { start: start + 1, end: brokenStringEnd(text, start) };
      return { end: content.end, whole: false, edits: this.hide(content, text.slice(content.start, content.end)) };
    }
    if (!this.names.isChosen(key) || (token?.kind !== "scalar" && token?.kind !== "open")) return undefined;
    const { end, whole } = token.kind === "open" ? containerEnd(text, token.end) : { end: token.end, whole: true };
    const edits = this.hide({ start, end }, text.slice(start, end));
    return { end, whole, edits: edits.map((edit) => ({ ...edit, text: `"${edit.text}"` })) };
  }

  /** In text that is not JSON: a member quoted without its object, form fields, and the queries of URLs. */
  inText(text: string): Edit[] {
    const isField = (name: string) => this.names.isField(name);
    const looseMembers = () => this.each(text, LOOSE_KEY, (key, end) => this.member(text, key, end - 1));
    const members = text.includes('"') ? [...looseMembers(), ...this.multipartFields(text)] : [];
    const fields = text.includes("=") ? this.parameters(text, FORM_NAME, FORM_VALUE, isField) : [];
    return withoutOverlaps([...members, ...fields]);
  }

  inUrl(url: string): Edit[] {
    const [, scheme = "", userinfo = ""] = USERINFO.exec(url) ?? [];
    const [user = ""] = userinfo.split(":", 1);
    const password = userinfo.slice(user.length + 1);
    const userEnd = scheme.length + user.length;
    return withoutOverlaps([
      ...this.hide({ start: scheme.length, end: userEnd }, user),
      ...this.hide({ start: userEnd + 1, end: userEnd + 1 + password.length }, password),
      ...this.parameters(url, URL_PARAMETER, URL_VALUE, (name) => this.names.isParameter(name)),
    ]);
  }

  private multipartFields(text: string): Edit[] {
    return this.each(text, MULTIPART_FIELD, (name, start) => {
      if (!this.names.isField(name)) return undefined;
      const boundary = text.indexOf("\r\n--", start);
      const end = boundary < 0 ? text.length : boundary;
      return { end, edits: this.hide({ start, end }, text.slice(start, end)) };
    });
  }

  private parameters(text: string, names: RegExp, values: RegExp, isSecret: (name: string) => boolean): Edit[] {
    return this.each(text, names, (encoded, start) => {
      const name = percentDecode(encoded.replaceAll("+", " "));
      // Forms spell nesting as `user[password]`.
      if (![name, ...name.split(/[[\]]/)].some(isSecret)) return undefined;
      values.lastIndex = start;
      const value = values.exec(text)?.[0] ?? "";
      const end = start + value.length;
      return { end, edits: this.hide({ start, end }, value) };
    });
  }

  /** Goes on after each secret value, not inside it: names nested in one another would otherwise cost quadratic time. */
  private each(text: string, names: RegExp, read: (name: string, end: number) => Found | undefined): Edit[] {
    const edits: Edit[] = [];
    names.lastIndex = 0;
    for (let match = names.exec(text); match; match = names.exec(text)) {
      const member = read(match[1] ?? "", names.lastIndex);
      if (!member) continue;
      edits.push(...member.edits);
      names.lastIndex = member.end;
    }
    return edits;
  }

  private hide(range: Range, value: string): Edit[] {
    if (value === "" || isPlaceholder(value)) return [];
    return [{ ...range, text: this.env.placeholderFor(value) ?? placeholder("VALUE") }];
  }
}
