import { SpanKind, type SpanLink, type StoredSpan } from "../../exporters/span.js";
import type { JsonObject } from "../../src/base/json.js";
import { anyValue, attributes, enumeration, id, integer, message, messages, nanos, text } from "./fields.js";
import type { Signal } from "./schema.js";

type Origin = Pick<StoredSpan, "resource" | "scope">;

const KINDS = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"];
const STATUS_CODES = ["UNSET", "OK", "ERROR"];
const TRACE_ID_BYTES = 16;
const SPAN_ID_BYTES = 8;
const NO_SPAN = "0".repeat(SPAN_ID_BYTES * 2);

/** Each level's names: today's first, then those of Tempo and of OTLP before 0.19. */
const RESOURCE_LISTS = { traces: ["resourceSpans", "batches"], logs: ["resourceLogs"] };
const SCOPE_LISTS = {
  traces: ["scopeSpans", "instrumentationLibrarySpans"],
  logs: ["scopeLogs", "instrumentationLibraryLogs"],
};

export function holds(request: JsonObject, signal: Signal): boolean {
  return RESOURCE_LISTS[signal].some((key) => key in request);
}

/** The spans of one or more export requests. An item without valid ids is counted as rejected, and the rest are kept. */
export class Batch {
  readonly spans: StoredSpan[] = [];
  rejected = 0;
  private readonly rejections = new Map<string, number>();

  get reasons(): string[] {
    return [...this.rejections].map(([reason, count]) => (count > 1 ? `${reason} (${count} times)` : reason));
  }

  /** Throws `BadOtlp` when a field has the wrong type. */
  add(request: JsonObject, signal: Signal): void {
    const ordinals = new Map<string, number>();
    for (const group of firstList(request, RESOURCE_LISTS[signal])) {
      const resource = attributes(message(group, "resource"));
      for (const scoped of firstList(group, SCOPE_LISTS[signal])) {
        const origin = { resource, scope: scopeOf(scoped) };
        for (const item of messages(scoped, signal === "traces" ? "spans" : "logRecords")) {
          this.take(signal === "traces" ? spanOf(item, origin) : logOf(item, origin, ordinals));
        }
      }
    }
  }

  /** Takes a span, or the reason why one is rejected. */
  take(result: StoredSpan | string): void {
    if (typeof result === "string") this.reject(result);
    else this.spans.push(result);
  }

  reject(reason: string): void {
    this.rejected++;
    this.rejections.set(reason, (this.rejections.get(reason) ?? 0) + 1);
  }
}

/** While the names were changing, senders filled both lists with the same items. */
function firstList(fields: JsonObject, keys: string[]): JsonObject[] {
  return keys.map((key) => messages(fields, key)).find((list) => list.length > 0) ?? [];
}

function scopeOf(scoped: JsonObject): StoredSpan["scope"] {
  const scope = message(scoped, scoped.scope ? "scope" : "instrumentationLibrary");
  const [name, version] = [text(scope, "name"), text(scope, "version")];
  return version ? { name, version } : { name };
}

/** The span, or why it is rejected. */
function spanOf(item: JsonObject, origin: Origin): StoredSpan | string {
  const traceId = id(item, "traceId", TRACE_ID_BYTES);
  if (!traceId) return "a span has no valid trace id";
  const spanId = id(item, "spanId", SPAN_ID_BYTES);
  if (!spanId) return "a span has no valid span id";
  const parentSpanId = id(item, "parentSpanId", SPAN_ID_BYTES);
  if (parentSpanId === undefined) return "a span has an invalid parent span id";

  const span: StoredSpan = {
    traceId,
    spanId,
    name: text(item, "name"),
    kind: enumeration(item, "kind", KINDS) || SpanKind.internal,
    start: nanos(item, "startTimeUnixNano"),
    end: nanos(item, "endTimeUnixNano"),
    attributes: attributes(item),
    ...origin,
  };
  if (parentSpanId) span.parentSpanId = parentSpanId;
  const status = message(item, "status");
  const [code, description] = [enumeration(status, "code", STATUS_CODES), text(status, "message")];
  if (code) span.status = description ? { code, message: description } : { code };
  const events = messages(item, "events").map((event) => ({
    name: text(event, "name"),
    time: nanos(event, "timeUnixNano"),
    attributes: attributes(event),
  }));
  if (events.length > 0) span.events = events;
  const links = messages(item, "links").flatMap(linkOf);
  if (links.length > 0) span.links = links;
  return withDropped(span, item);
}

function linkOf(link: JsonObject): SpanLink[] {
  const [traceId, spanId] = [id(link, "traceId", TRACE_ID_BYTES), id(link, "spanId", SPAN_ID_BYTES)];
  return traceId && spanId ? [{ traceId, spanId, attributes: attributes(link) }] : [];
}

function logOf(item: JsonObject, origin: Origin, ordinals: Map<string, number>): StoredSpan | string {
  const traceId = id(item, "traceId", TRACE_ID_BYTES);
  if (!traceId) return "a log record has no valid trace id";
  const spanId = id(item, "spanId", SPAN_ID_BYTES);
  if (spanId === undefined) return "a log record has an invalid span id";

  const ordinal = ordinals.get(traceId + spanId) ?? 0;
  ordinals.set(traceId + spanId, ordinal + 1);
  const own = attributes(item);
  const body = anyValue(message(item, "body"));
  const time = nanos(item, integer(item, "timeUnixNano") ? "timeUnixNano" : "observedTimeUnixNano");
  const span: StoredSpan = {
    traceId,
    spanId: spanId || NO_SPAN,
    // Events were named by an attribute before they had a field for it.
    name: text(item, "eventName") || (typeof own["event.name"] === "string" ? own["event.name"] : ""),
    kind: SpanKind.internal,
    start: time,
    end: time,
    attributes: own,
    log: body === null ? { ordinal } : { body, ordinal },
    ...origin,
  };
  return withDropped(span, item);
}

function withDropped(span: StoredSpan, item: JsonObject): StoredSpan {
  const invalidLinks = messages(item, "links").length - (span.links?.length ?? 0);
  const dropped = {
    attributes: Number(integer(item, "droppedAttributesCount")),
    events: Number(integer(item, "droppedEventsCount")),
    links: Number(integer(item, "droppedLinksCount")) + invalidLinks,
  };
  if (dropped.attributes || dropped.events || dropped.links) span.dropped = dropped;
  return span;
}
