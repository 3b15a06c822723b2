import { Attr, payloadLength } from "./attributes.js";
import { type Body, bodyBytes } from "./body.js";
import type { Redactor } from "./redaction/redactor.js";
import { type Attributes, numberAttribute, type StoredSpan, stringAttribute } from "./span.js";

type Headers = [string, string][];

/** Our own bookkeeping: a broad pattern such as `\d{4}` must not make a span unreadable. */
const STRUCTURAL: string[] = [Attr.kind, Attr.track, Attr.provenance, Attr.outcome, Attr.api, Attr.chunks];
const REQUEST = { body: Attr.requestBody, encoding: Attr.requestEncoding, headers: Attr.requestHeaders };
const RESPONSE = { body: Attr.responseBody, encoding: Attr.responseEncoding, headers: Attr.responseHeaders };
const PAYLOAD: string[] = [...Object.values(REQUEST), ...Object.values(RESPONSE)];

/** Redacts every string of a finished span, but for its ids and times. Gives the same object when nothing changed. */
export function redactSpan(span: StoredSpan, redactor: Redactor): StoredSpan {
  const changes = { ...redactSide(span, REQUEST, redactor), ...redactSide(span, RESPONSE, redactor) };
  for (const key of Object.keys(span.attributes)) {
    if (STRUCTURAL.includes(key) || PAYLOAD.includes(key)) continue;
    const value = span.attributes[key];
    const redacted = typeof value === "string" ? redactAttribute(key, value, redactor) : redactDeep(value, redactor);
    if (redacted !== value) changes[key] = redacted;
  }
  const { name, status, resource, scope, events, links } = span;
  const before = { name, status, resource, scope, events, links };
  const after = {
    ...redactDeep({ name, status, resource, scope }, redactor),
    events: events?.map((event) => ({ ...redactDeep(event, redactor), time: event.time })),
    links: links?.map((link) => ({ ...link, attributes: redactDeep(link.attributes, redactor) })),
  };
  const redacted = JSON.stringify(after) === JSON.stringify(before) ? span : { ...span, ...after };
  return Object.keys(changes).length > 0 ? withAttributes(redacted, changes) : redacted;
}

/** Moves `rewind.length` by as much as the payload changed, so that a span which was cut still reads as cut. */
export function withAttributes(span: StoredSpan, changes: Attributes): StoredSpan {
  const attributes = { ...span.attributes, ...changes };
  const declared = numberAttribute(span, Attr.length);
  if (declared !== undefined) {
    attributes[Attr.length] = declared + payloadLength(attributes) - payloadLength(span.attributes);
  }
  return { ...span, attributes };
}

function redactAttribute(key: string, value: string, redactor: Redactor): string {
  if (key === Attr.url || key === Attr.responseUrl || key === "url.full") return redactor.url(value);
  // We read these back as JSON, so only their strings may change.
  const parsed = key === Attr.facts || key === Attr.journal ? parseJson(value) : undefined;
  if (parsed === undefined) return redactor.text(value);
  const redacted = redactDeep(parsed, redactor);
  return redacted === parsed ? value : JSON.stringify(redacted);
}

/** The changed attributes of a request or a response, whose body, headers and chunks must stay in agreement. */
function redactSide(span: StoredSpan, keys: typeof REQUEST | typeof RESPONSE, redactor: Redactor): Attributes {
  const changes: Attributes = {};
  const storedHeaders = stringAttribute(span, keys.headers);
  const headers = parseHeaders(storedHeaders);
  const encoding = stringAttribute(span, keys.encoding) === "base64" ? "base64" : "utf8";
  const stored: Body = { data: stringAttribute(span, keys.body) ?? "", encoding };
  const storedChunks = stringAttribute(span, Attr.chunks)?.split(",").filter(Boolean).map(Number) ?? [];
  const contentEncoding = headers?.find(([name]) => name.toLowerCase() === "content-encoding")?.[1];
  const { body, chunks } =
    keys === RESPONSE
      ? redactor.response(stored, storedChunks, contentEncoding)
      : { body: redactor.body(stored), chunks: [] };

  let redactedHeaders = headers && redactor.headers(headers);
  if (body.data !== stored.data) {
    changes[keys.body] = body.data;
    if (body.encoding !== encoding) changes[keys.encoding] = body.encoding;
    if (chunks.length > 0 && storedChunks.length > 0) changes[Attr.chunks] = chunks.join(",");
    const growth = bodyBytes(body).length - bodyBytes(stored).length;
    redactedHeaders &&= withLengthGrown(redactedHeaders, growth);
  }
  if (JSON.stringify(redactedHeaders) !== JSON.stringify(headers)) {
    changes[keys.headers] = JSON.stringify(redactedHeaders);
  } else if (!headers && storedHeaders !== undefined && redactor.text(storedHeaders) !== storedHeaders) {
    changes[keys.headers] = redactor.text(storedHeaders);
  }
  return changes;
}

function withLengthGrown(headers: Headers, growth: number): Headers {
  return headers.map(([name, value]) => {
    const isLength = name.toLowerCase() === "content-length" && /^\d+$/.test(value);
    return [name, isLength ? String(Number(value) + growth) : value];
  });
}

/** Gives the same value when none of its strings changed. */
function redactDeep<T>(value: T, redactor: Redactor): T {
  if (typeof value === "string") return redactor.text(value) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value);
  const redacted = entries.map(([key, item]) => [key, redactDeep(item, redactor)] as const);
  if (redacted.every(([, item], index) => item === entries[index]?.[1])) return value;
  return (Array.isArray(value) ? redacted.map(([, item]) => item) : Object.fromEntries(redacted)) as T;
}

/** Nothing for a list that was cut. */
function parseHeaders(text: string | undefined): Headers | undefined {
  const pairs = parseJson(text ?? "");
  const isPair = (pair: unknown) =>
    Array.isArray(pair) && pair.length === 2 && pair.every((item) => typeof item === "string");
  return Array.isArray(pairs) && pairs.every(isPair) ? pairs : undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
