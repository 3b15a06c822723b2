import type { AttributeValue } from "../span.js";
import type { SecretNames } from "./secret-names.js";

const HEADER_KEY = /(?:^|\.)(?:headers?|(?:request|response)\.metadata)\.(.+)$/i;
const URL_KEYS = ["url.full", "http.url", "http.target"];
/** These end the standard keys by which spans are recognised and grouped, such as `session.id`. */
const COMMON_ENDINGS = ["id", "name"];
const MAX_KEY_PARTS = 8;
const MAX_REMEMBERED_KEYS = 4096;
const MAX_REMEMBERED_LENGTH = 128;

/** Redacts structured values by their text and by the keys they go under. Gives back what did not change. */
export class AttributeValues {
  private readonly secretNames = new Map<string, string | undefined>();

  constructor(
    private readonly names: SecretNames,
    private readonly redactor: Record<"text" | "url", (value: string) => string> & {
      headers(headers: [string, string][]): [string, string][];
    },
  ) {}

  attribute(key: string, value: AttributeValue): AttributeValue {
    const name = this.secretNameIn(key);
    const redact = (item: AttributeValue) =>
      typeof item === "string" && HEADER_KEY.test(key)
        ? (this.redactor.headers([[name ?? "", item]])[0]?.[1] ?? "")
        : this.member(name ?? "", item);
    // Headers are recorded as lists.
    if (name) return Array.isArray(value) ? mapChildren(value, redact) : redact(value);
    if (typeof value === "string" && URL_KEYS.includes(key)) return this.redactor.url(value);
    if (typeof value === "string" && key === "url.query") return this.redactor.url(`?${value}`).replace(/^\?/, "");
    return this.value(value);
  }

  value(value: AttributeValue): AttributeValue {
    if (typeof value === "string") return this.redactor.text(value);
    const isList = Array.isArray(value);
    return mapChildren(value, (item, key) =>
      !isList && this.names.field(key) ? this.member(key, item) : this.value(item),
    );
  }

  /** Goes through JSON text, so that the value ends up exactly as it would in the body of a live request. */
  private member(name: string, value: AttributeValue): AttributeValue {
    const text = JSON.stringify({ [name]: value });
    const redacted = this.redactor.text(text);
    if (redacted === text) return value;
    // A secret variable that holds this very JSON is replaced whole.
    return redacted.startsWith("{") ? (Object.values<AttributeValue>(JSON.parse(redacted))[0] ?? null) : redacted;
  }

  private secretNameIn(key: string): string | undefined {
    if (this.secretNames.has(key)) return this.secretNames.get(key);
    const name = this.findSecretName(key);
    if (this.secretNames.size >= MAX_REMEMBERED_KEYS) this.secretNames.clear();
    if (key.length <= MAX_REMEMBERED_LENGTH) this.secretNames.set(key, name);
    return name;
  }

  /** A dotted key is secret by its whole name or by how it ends, as `db.password` is. */
  private findSecretName(key: string): string | undefined {
    const parts = key.split(".").slice(-MAX_KEY_PARTS);
    const endings = parts.map((_, index) => parts.slice(index).join("."));
    const names = [...endings.filter((end) => !COMMON_ENDINGS.includes(end)), key];
    // Some instrumentations write a header's dashes as underscores.
    const header = HEADER_KEY.exec(key)?.[1] ?? "";
    return (
      names.findLast((name) => this.names.field(name) === "certain") ??
      [header.replaceAll("_", "-"), header].find((name) => this.names.parameter(name)) ??
      names.find((name) => this.names.field(name))
    );
  }
}

/** The same object or list when `change` gives back each of its members. */
export function mapChildren<T>(parent: T, change: (child: AttributeValue, key: string) => AttributeValue): T {
  if (typeof parent !== "object" || parent === null) return parent;
  const entries: [string, AttributeValue][] = Object.entries(parent);
  let changed = false;
  for (const entry of entries) {
    const child = change(entry[1], entry[0]);
    changed ||= !Object.is(child, entry[1]);
    entry[1] = child;
  }
  if (!changed) return parent;
  return (Array.isArray(parent) ? entries.map(([, child]) => child) : Object.fromEntries(entries)) as T;
}
