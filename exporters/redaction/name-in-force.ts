import type { Edit } from "./edits.js";
import { inLiteral, type Token } from "./json-tokens.js";
import type { NamedValues } from "./named-values.js";

const MAX_LABEL_LENGTH = 64;
/** In a list of words, only a header or a flag is followed by its value. */
const LEADS_A_PAIR = /-|^(?:cookie|authorization)$/i;
const SESSION_COOKIE = /(?:^|[-_.])(?:sid|session)$|sess(?:ion)?id$/i;

/**
 * Follows JSON for a value that its own key does not name: each item of `"set-cookie": [...]`, the second of
 * `["Cookie", "..."]`, and the value of `{ "name": "DB_PASSWORD", "value": "..." }`.
 */
export class NameInForce {
  /** The name for the next string, or with `inList` for each one. */
  private name: string | undefined;
  private inList = false;
  /** The last string, if it is a credential's name. */
  private label: string | undefined;

  constructor(private readonly named: NamedValues) {}

  get isSet(): boolean {
    return this.name !== undefined || this.label !== undefined;
  }

  clear(): void {
    this.name = this.label = undefined;
    this.inList = false;
  }

  /** Takes each token in turn. Gives edits for a string that is secret by such a name. */
  next(text: string, token: Token): Edit[] | undefined {
    if (token.kind === "comma" || token.kind === "colon") return undefined;
    const { name, label, inList } = this;
    this.clear();
    if (token.kind === "key") {
      const isValue = label !== undefined && /^(?:value|key)$/i.test(token.value);
      this.name = isValue ? label.replace(SESSION_COOKIE, "_token") : this.secretName(token.value);
    } else if (token.kind === "open" && name !== undefined && !inList && text[token.start] === "[") {
      [this.name, this.inList] = [name, true];
    } else if (token.kind === "string") {
      if (inList) [this.name, this.inList] = [name, true];
      const isShort = token.value.length <= MAX_LABEL_LENGTH;
      if (isShort) this.label = SESSION_COOKIE.test(token.value) ? token.value : this.secretName(token.value);
      const under = name ?? (label !== undefined && LEADS_A_PAIR.test(label) ? label : undefined);
      const edits = under === undefined ? [] : this.named.near(under, token.value);
      if (edits.length > 0) return inLiteral(text, token.start, edits);
    }
    return undefined;
  }

  private secretName(text: string): string | undefined {
    return this.named.names.field(text) && !/\s/.test(text) ? text : undefined;
  }
}
