import { type Body, bodyBytes, bodyOf } from "../body.js";
import { decodeContent, encodeContent } from "../content-encoding.js";
import { AttributeValues } from "./attribute-values.js";
import { type Edit, settle } from "./edits.js";
import { EnvValues } from "./env-values.js";
import { IncrementalScan } from "./incremental-scan.js";
import { losslessBytes, losslessText } from "./lossless-text.js";
import { NamedValues } from "./named-values.js";
import { placeholder } from "./placeholder.js";
import { compilePattern, mergeRules, NO_RULES, type RedactionRules } from "./rules.js";
import { Scanner } from "./scanner.js";
import { type Environment, SecretNames, secretEnvNames } from "./secret-names.js";
import { editedChunks, findAcrossEvents } from "./stream-pieces.js";

/** A shorter value, such as `test` or `1`, would match all over ordinary text. */
const MIN_SECRET_LENGTH = 8;
const URL_HEADER = /^(?:(?:content-|operation-)?location|referer)$/i;

/** `chunks` are byte lengths that sum to the body's. */
type ChunkedBody = { body: Body; chunks: number[] };

/**
 * Replaces secrets with placeholders. Every method is deterministic and idempotent, because replay compares a redacted
 * live request with a stored one, and gives back its very input when there is nothing to hide.
 */
export class Redactor {
  /** Redacts span attributes, by their keys as well as their text. */
  attributeValues!: AttributeValues;
  private readonly values = new EnvValues();
  private names!: SecretNames;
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
    for (const name of names) {
      const value = this.env[name] ?? "";
      const isScanned = value.trim().length >= MIN_SECRET_LENGTH || this.rules.env.includes(name);
      if (isScanned) this.addSecret(name, value);
    }
    return names;
  }

  /** Hides `value` from now on, however short it is. Returns its placeholder: a value keeps the first name it got. */
  addSecret(name: string, value: string): string {
    if (this.values.add(name, value)) this.rebuild();
    return this.values.placeholderFor(value) ?? placeholder(name);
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
    return [...headers]
      .filter(([name]) => !this.names.isHeader(name))
      .map(([name, value]) => [name, URL_HEADER.test(name) ? this.url(value) : this.text(value)]);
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
    const decoded = contentEncoding ? decodedOrNothing(body, contentEncoding) : undefined;
    if (!decoded) return this.stream(body, chunks);
    const redacted = this.stream(decoded, []).body;
    if (redacted === decoded) return { body, chunks };
    const bytes = encodeContent(bodyBytes(redacted), contentEncoding);
    return { body: bodyOf(bytes), chunks: [bytes.length] };
  }

  private stream(body: Body, chunks: number[]): ChunkedBody {
    const byteLength = (text: string) =>
      body.encoding === "utf8" ? Buffer.byteLength(text) : losslessBytes(text).length;
    let lengths = chunks;
    const redacted = settleBody(body, (text) => {
      // Joined text goes first: the first piece of a key can look like a whole key, and would leave its tail behind.
      const edits = this.orScan(text, findAcrossEvents(text, this.scanner));
      if (edits.length > 0) lengths = editedChunks(lengths, text, edits, byteLength);
      return edits;
    });
    return { body: redacted, chunks: lengths };
  }

  private orScan(text: string, edits: Edit[]): Edit[] {
    return edits.length > 0 ? edits : this.scanner.find(text);
  }

  /** Starts afresh after a new rule or secret, since text that was remembered as clean may hold it. */
  private rebuild(): void {
    this.names = new SecretNames(this.rules.keys);
    this.named = new NamedValues(this.names, this.values);
    this.scanner = new Scanner(this.values, this.named, this.rules.patterns.map(compilePattern));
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

/** Bytes that are not encoded, or that cannot be decoded, are scanned as they are: recording must not fail the agent. */
function decodedOrNothing(body: Body, contentEncoding: string): Body | undefined {
  const bytes = bodyBytes(body);
  try {
    const decoded = decodeContent(bytes, contentEncoding);
    return decoded.length === 0 || decoded.equals(bytes) ? undefined : bodyOf(decoded);
  } catch {
    return undefined;
  }
}
