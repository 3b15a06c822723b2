/** What the converters of other tools' trace files share. */
import { hash } from "node:crypto";
import { type Attributes, SpanKind, StatusCode, type StoredSpan, type UnixNanos } from "../../exporters/span.js";
import { asLabel, definedFields, type JsonObject, withoutNulls } from "../../src/base/json.js";

/** The JSON that one tool saves. It becomes spans in that tool's own OpenTelemetry vocabulary. */
export interface FileFormat {
  name: string;
  /** A record is a JSON object that stands for a span or for a trace. */
  claims(record: JsonObject): boolean;
  spans(record: JsonObject): SavedSpan[];
}

/** A span whose ids and times are still as the tool wrote them. */
export interface SavedSpan extends Partial<Pick<StoredSpan, "kind" | "dropped" | "resource" | "scope">> {
  traceId: unknown;
  spanId: unknown;
  parentSpanId: unknown;
  name: unknown;
  start: UnixNanos | undefined;
  /** Absent for a span that had not ended. */
  end: UnixNanos | undefined;
  /** Set when the span failed, to "" if it does not say why. */
  error: string | undefined;
  attributes: JsonObject;
  events?: { name: unknown; time: UnixNanos | undefined; attributes: JsonObject }[];
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:?\d\d)?$/;

/** The span, or why it is rejected. */
export function storedSpan(saved: SavedSpan): StoredSpan | string {
  const { start, end, error, events = [], dropped } = saved;
  const [traceId, spanId] = [hexId(saved.traceId, 32), hexId(saved.spanId, 16)];
  if (!traceId || !spanId) return `a span has no ${traceId ? "span" : "trace"} id`;
  if (!start) return "a span has no valid start time";
  const storedEvents = events.map(({ name, time = start, attributes }) => ({
    name: asLabel(name) ?? "",
    time,
    attributes: withoutNulls(attributes) as Attributes,
  }));
  return definedFields({
    traceId,
    spanId,
    parentSpanId: hexId(saved.parentSpanId, 16),
    name: asLabel(saved.name) ?? "",
    kind: saved.kind ?? SpanKind.internal,
    start,
    end: end ?? start,
    status: error === undefined ? undefined : definedFields({ code: StatusCode.error, message: error || undefined }),
    attributes: withoutNulls(saved.attributes) as Attributes,
    events: events.length > 0 ? storedEvents : undefined,
    dropped,
    resource: saved.resource ?? {},
    scope: saved.scope ?? { name: "" },
  });
}

/** An id that fits is kept, so that it can be looked up in both tools. Any other is hashed, the same way each time. */
function hexId(given: unknown, digits: number): string | undefined {
  const id = typeof given === "number" ? String(given) : asLabel(given);
  if (id === undefined) return undefined;
  const bare = id.replaceAll("-", "").toLowerCase();
  return bare.length === digits && /^[0-9a-f]+$/.test(bare) ? bare : hash("sha256", id).slice(0, digits);
}

/** From milliseconds since 1970 or from an ISO time. The tools write UTC, and often leave the zone out. */
export function nanosOf(time: unknown): UnixNanos | undefined {
  if (typeof time === "number") return nanosOfMicros(time * 1000);
  const [, day, clock, fraction = "", zone = "Z"] = ISO_TIME.exec(asLabel(time) ?? "") ?? [];
  const seconds = Date.parse(`${day}T${clock}${zone}`) / 1000;
  return seconds > 0 ? `${seconds}${fraction.padEnd(9, "0").slice(0, 9)}` : undefined;
}

export function nanosOfMicros(time: unknown): UnixNanos | undefined {
  const micros = Math.round(Number(time));
  return Number.isSafeInteger(micros) && micros > 0 ? `${micros}000` : undefined;
}

/** As an SDK puts a value in an attribute: text as it is, and anything else as JSON. */
export function attributeText(value: unknown): string | undefined {
  if (value === null || value === undefined) return undefined;
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** An attribute for each field of `metadata`. */
export function metadataAttributes(prefix: string, metadata: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(metadata).map(([key, value]) => [`${prefix}.${key}`, attributeText(value)]));
}
