import { parseJson } from "../src/base/json.js";
import { Attr, payloadLength } from "./attributes.js";
import { type Body, bodyBytes, withLengthGrown } from "./body.js";
import { mapChildren } from "./redaction/attribute-values.js";
import type { Redactor } from "./redaction/redactor.js";
import { type Attributes, type AttributeValue, numberAttribute, type StoredSpan, stringAttribute } from "./span.js";

/** Our own bookkeeping: a broad pattern such as `\d{4}` must not make a span unreadable. */
const STRUCTURAL: string[] = [Attr.kind, Attr.track, Attr.provenance, Attr.outcome, Attr.api, Attr.chunks, Attr.lost];
const NOTES: string[] = [Attr.files, Attr.variables, Attr.changes, Attr.output];
const JSON_VALUED: string[] = [...NOTES, Attr.facts, Attr.journal, Attr.edits, Attr.rebuilt];
const REQUEST = { body: Attr.requestBody, encoding: Attr.requestEncoding, headers: Attr.requestHeaders };
const RESPONSE = { body: Attr.responseBody, encoding: Attr.responseEncoding, headers: Attr.responseHeaders };
const PAYLOAD: string[] = [...Object.values(REQUEST), ...Object.values(RESPONSE)];

/**
 * Redacts every string of a finished span, but for its ids and times, and whatever goes under a secret key. Gives the
 * same object when nothing changed.
 */
export function redactSpan(span: StoredSpan, redactor: Redactor): StoredSpan {
  const changes = { ...redactSide(span, REQUEST, redactor), ...redactSide(span, RESPONSE, redactor) };
  for (const key of Object.keys(span.attributes)) {
    if (STRUCTURAL.includes(key) || PAYLOAD.includes(key)) continue;
    const value = span.attributes[key];
    if (value === undefined) continue;
    const redacted = redactAttribute(key, value, redactor);
    if (!Object.is(redacted, value)) changes[key] = redacted;
  }
  const values = redactor.attributeValues;
  /** An event, a link or a log record. */
  const redactPart = <Part>(part: Part): Part =>
    mapChildren(part, (value, field) => {
      if (field === "attributes") return mapChildren(value, (item, key) => values.attribute(key, item));
      return field === "name" || field === "body" ? values.value(value) : value;
    });
  const redacted = updated(span, {
    name: redactor.text(span.name),
    status: redactDeep(span.status, redactor),
    resource: redactResource(span.resource, redactor),
    scope: redactDeep(span.scope, redactor),
    events: mapChildren(span.events, redactPart),
    links: mapChildren(span.links, redactPart),
    log: redactPart(span.log),
  });
  return Object.keys(changes).length > 0 ? withAttributes(redacted, changes) : redacted;
}

export function redactResource(resource: Attributes, redactor: Redactor): Attributes {
  return mapChildren(resource, (value, key) => redactAttribute(key, value, redactor));
}

/** Adjusts `rewind.length` by as much as the payload changed, so that a truncated span still shows as one. */
export function withAttributes(span: StoredSpan, changes: Attributes): StoredSpan {
  const attributes = { ...span.attributes, ...changes };
  const declared = numberAttribute(span, Attr.length);
  if (declared === undefined) return { ...span, attributes };
  attributes[Attr.length] = declared + payloadLength(attributes) - payloadLength(span.attributes);
  return { ...span, attributes };
}

function redactAttribute(key: string, value: AttributeValue, redactor: Redactor): AttributeValue {
  // Our own keys are never secret by name: hiding `status` must not hide `rewind.response.status`.
  if (!key.startsWith("rewind.")) return redactor.attributeValues.attribute(key, value);
  if (typeof value !== "string") return redactDeep(value, redactor);
  if (key === Attr.url || key === Attr.originalUrl || key === Attr.responseUrl) return redactor.url(value);
  if (key === Attr.originalBody) return redactor.body({ data: value, encoding: "utf8" }).data;
  // We read these back as JSON, so only their strings may change.
  const parsed = JSON_VALUED.includes(key) ? parseJson(value) : undefined;
  if (parsed === undefined) return redactor.text(value);
  const redacted = redactDeep(parsed, redactor);
  return redacted === parsed ? value : JSON.stringify(redacted);
}

/** The changed attributes of a request or a response, whose body, headers and chunks must stay in agreement. */
function redactSide(span: StoredSpan, keys: typeof REQUEST | typeof RESPONSE, redactor: Redactor): Attributes {
  const changes: Attributes = {};
  const storedHeaders = stringAttribute(span, keys.headers);
  if (storedHeaders === undefined && !(keys.body in span.attributes)) return changes;
  const headers = parseHeaders(storedHeaders);
  const encoding = stringAttribute(span, keys.encoding) === "base64" ? "base64" : "utf8";
  const stored: Body = { data: stringAttribute(span, keys.body) ?? "", encoding };
  const storedChunks = stringAttribute(span, Attr.chunks)?.split(",").filter(Boolean).map(Number) ?? [];
  const contentEncoding = headers?.find(([name]) => name.toLowerCase() === "content-encoding")?.[1];
  const { body, chunks } =
    keys === RESPONSE || contentEncoding
      ? redactor.response(stored, keys === RESPONSE ? storedChunks : [], contentEncoding)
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

/** Gives the same value when none of its strings changed. */
function redactDeep<T>(value: T, redactor: Redactor): T {
  if (typeof value === "string") return redactor.text(value) as T;
  return mapChildren(value, (child) => redactDeep(child, redactor));
}

/** The same object when it has these fields already. */
function updated<T extends object>(object: T, fields: Partial<T>): T {
  const changes = Object.entries(fields).filter(([key, value]) => value !== object[key as keyof T]);
  return changes.length > 0 ? { ...object, ...Object.fromEntries(changes) } : object;
}

/** Undefined for a list that was truncated. */
function parseHeaders(text: string | undefined): [string, string][] | undefined {
  const pairs = parseJson(text ?? "");
  const isPair = (pair: unknown) =>
    Array.isArray(pair) && pair.length === 2 && pair.every((item) => typeof item === "string");
  return Array.isArray(pairs) && pairs.every(isPair) ? pairs : undefined;
}
