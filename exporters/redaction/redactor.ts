import { type Body, bodyBytes, bodyOf } from "../body.js";
import { decodedBody, encodeContent } from "../content-encoding.js";
import { AttributeValues } from "./attribute-values.js";
import { BareValues } from "./bare-values.js";
import { COOKIE_HEADER, CredentialValue } from "./credential-value.js";
import { type Edit, settle } from "./edits.js";
import { IncrementalScan } from "./incremental-scan.js";
import { KnownValues } from "./known-values.js";
import { losslessBytes, losslessText } from "./lossless-text.js";
import { mergeEvents } from "./merged-events.js";
import { NamedValues } from "./named-values.js";
import { placeholder } from "./placeholder.js";
import { mergeRules, NO_RULES, type RedactionRules } from "./rules.js";
import { SameValues } from "./same-values.js";
import { Scanner } from "./scanner.js";
import { type Environment, SecretNames, secretEnvNames } from "./secret-names.js";
import { editedChunks, findAcrossEvents } from "./stream-pieces.js";
import { tagOf } from "./tags.js";
import { isWord } from "./value-forms.js";

/** A shorter value, such as `test` or `1`, would match all over ordinary text. */
const MIN_SECRET_LENGTH = 8;
const URL_HEADER = /^(?:(?:content-|operation-)?location|referer)$/i;

/** `chunks` are byte lengths that sum to the body's. One that `isUnread` expands past the limit, and was not scanned. */
type ChunkedBody = { body: Body; chunks: number[]; isUnread?: boolean };

/**
 * Replaces secrets with placeholders. Every method is idempotent, because replay compares a redacted live request with
 * a stored one, and gives back its very input when there is nothing to hide.
 */
export class Redactor {
  /** Redacts span attributes, by their keys as well as their text. */
  attributeValues!: AttributeValues;
  names!: SecretNames;
  /** False for a redactor whose output is only compared, and never stored. */
  isForStoring = true;
  private readonly values = new KnownValues(
    (value) => tagOf(value, this.isForStoring),
    (spelling) => this.forget(spelling),
  );
  private named!: NamedValues;
  private scanner!: Scanner;
  /** One for each pass, as each pass sees its own version of a conversation. */
  private passes: IncrementalScan[] = [];

  constructor(
    public rules: RedactionRules = NO_RULES,
    private readonly env: Environment = process.env,
  ) {
    this.rebuild();
    this.refreshEnv();
  }

  /** Applies these rules too, from now on. False when it had them all. */
  addRules(added: RedactionRules): boolean {
    const rules = mergeRules(this.rules, added);
    if (JSON.stringify(rules) === JSON.stringify(mergeRules(this.rules))) return false;
    this.rules = rules;
    this.rebuild();
    this.refreshEnv();
    return true;
  }

  /** Reads the environment again, since dotenv sets keys late. Values seen earlier stay secret. Returns the names. */
  refreshEnv(): string[] {
    const names = secretEnvNames(this.env, this.rules);
    for (const name of names) this.addSecret(name, this.env[name] ?? "");
    return names;
  }

  /**
   * Hides `value` from now on, and returns its placeholder. A short value or a common word is hidden only where it goes
   * under a credential's name, unless `everywhere` is set.
   */
  addSecret(name: string, value: string, everywhere = this.rules.env.includes(name)): string {
    const isDistinct = value.trim().length >= MIN_SECRET_LENGTH && !isWord(value.trim());
    if (this.values.add(name, value, everywhere || isDistinct)) this.rebuild();
    return this.values.placeholderFor(value) ?? placeholder(name);
  }

  /** Compares recorded texts with those that this redactor gives. `onGuess` is told of what cannot be checked. */
  comparison(onGuess: () => void = () => {}): SameValues {
    return new SameValues(this.values, this.env, onGuess);
  }

  /** What replay should set each secret variable to. Variables that share a value share a placeholder. */
  envPlaceholders(): Record<string, string> {
    const placeholderOf = (name: string) => this.values.placeholderFor(this.env[name] ?? "") ?? placeholder(name);
    return Object.fromEntries(this.refreshEnv().map((name) => [name, placeholderOf(name)]));
  }

  text(value: string): string {
    return settle(value, (text) => this.scanner.findInValue(text));
  }

  url(url: string): string {
    return settle(url, (text) => this.orScan(text, this.named.inUrl(text)));
  }

  headers(headers: Iterable<[string, string]>): [string, string][] {
    return [...headers].map(([name, value]) => {
      if (URL_HEADER.test(name)) return [name, this.url(value)];
      // In a body, a `cookie` with no name in it may be a biscuit.
      const hiddenAs = COOKIE_HEADER.test(name) && !value.includes("=") ? "token" : name;
      return [name, this.parameter(hiddenAs, value, this.names.isCredentialHeader(name))];
    });
  }

  /** The value of a header, a flag or a variable of this name. */
  parameter(name: string, value: string, isCredential = false): string {
    const certainty = isCredential ? "certain" : this.names.parameterWith(name, value);
    return certainty
      ? settle(value, (text) => this.orScan(text, this.named.under(name, text, certainty)))
      : this.text(value);
  }

  /** For requests: the same as `text`, but text that a recent body also held is not scanned again. */
  body(body: Body): Body {
    return settleBody(body, (text, pass) => {
      this.passes[pass] ??= new IncrementalScan(this.scanner);
      return this.passes[pass].find(text);
    });
  }

  /** Also finds a secret that is split over a stream's events. Give `contentEncoding` only for undecoded bytes. */
  response(body: Body, chunks: number[], contentEncoding?: string): ChunkedBody {
    const decoded = decodedBody(body, contentEncoding);
    if (!decoded) return { body, chunks, isUnread: true };
    if (decoded === body) return this.stream(body, chunks);
    const redacted = this.stream(decoded, []).body;
    if (redacted === decoded) return { body, chunks };
    const bytes = encodeContent(bodyBytes(redacted), contentEncoding);
    return { body: bodyOf(bytes), chunks: [bytes.length] };
  }

  private stream(body: Body, chunks: number[]): ChunkedBody {
    const byteLength = (text: string) =>
      body.encoding === "utf8" ? Buffer.byteLength(text) : losslessBytes(text).length;
    if (body.encoding === "utf8" && this.isCleanStream(body.data)) return { body, chunks };
    let lengths = chunks;
    const redacted = settleBody(body, (text) => {
      // Joined text goes first: the first piece of a key can look like a whole key, and would leave its tail behind.
      const edits = this.orScan(text, findAcrossEvents(text, this.scanner));
      if (edits.length > 0) lengths = editedChunks(lengths, text, edits, byteLength);
      return edits;
    });
    return { body: redacted, chunks: lengths };
  }

  /** A quicker way to the usual answer, that there is nothing to hide. */
  private isCleanStream(text: string): boolean {
    if (!/\}\r?\n/.test(text)) return false;
    const { merged, values } = mergeEvents(text, this.names);
    if (merged.length > text.length / 2 || this.values.findDocuments(text).length > 0) return false;
    if (this.orScan(merged, findAcrossEvents(merged, this.scanner)).length > 0) return false;
    return [...values].every((value) => this.scanner.findInValue(value, 1).length === 0);
  }

  private orScan(text: string, edits: Edit[]): Edit[] {
    return edits.length > 0 ? edits : this.scanner.find(text);
  }

  /** A scan that is remembered may have passed over a value that has since proved secret. */
  private forget(secret: string): void {
    this.scanner.forget(secret);
    if (this.passes.some((pass) => pass.holds(secret))) this.passes = [];
  }

  /** Starts afresh after a new rule or secret, since text that was remembered as clean may hold it. */
  private rebuild(): void {
    this.names = new SecretNames(this.rules.keys);
    const bare = new BareValues(this.rules, this.values, (text) => this.text(text));
    this.named = new NamedValues(this.names, new CredentialValue(this.values, bare));
    this.scanner = new Scanner(this.values, this.named, bare);
    this.attributeValues = new AttributeValues(this.names, this);
    this.passes = [];
  }
}

function settleBody(body: Body, find: (text: string, pass: number) => Edit[]): Body {
  const text = body.encoding === "utf8" ? body.data : losslessText(bodyBytes(body));
  const redacted = settle(text, find);
  if (redacted === text) return body;
  return bodyOf(body.encoding === "utf8" ? redacted : losslessBytes(redacted));
}
