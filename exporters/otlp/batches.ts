import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { groupBy } from "../../src/base/groups.js";
import { definedFields } from "../../src/base/json.js";
import type { SdkSpan } from "../sdk-span.js";
import type { Attributes, StoredSpan, UnixNanos } from "../span.js";
import { withBodyAsAttribute } from "./event-body.js";
import { originAttribute } from "./origin.js";

/** A Collector takes 20 MiB over HTTP, but may pass a batch on over gRPC, where the default limit is 4 MiB. */
const MAX_BATCH_BYTES = 3 * 1024 * 1024;
/** Derived attributes are optional, so they are left out of a span that a backend might otherwise reject. */
const MAX_DERIVED_SPAN_BYTES = 16 * 1024 * 1024;
/** This cannot match inside a string, where quotes are escaped. */
const INT_VALUE = /\{"intValue":([^}]+)\}/g;
const SAMPLED = 1;

type ReadableSpans = Parameters<typeof JsonTraceSerializer.serializeRequest>[0];

export interface Outgoing {
  spans: Iterable<StoredSpan>;
  /** Attributes that repeat a span's content in the standard form, for other backends' viewers. */
  derive(span: StoredSpan): Attributes;
}

/** Spans are expanded a batch at a time: a session can be hundreds of times its size on disk. */
export function* batchesOf({ spans, derive }: Outgoing): Generator<StoredSpan[]> {
  let batch: StoredSpan[] = [];
  let batchBytes = 0;
  for (const stored of spans) {
    const { span, bytes } = expanded(stored, derive(stored));
    if (batch.length > 0 && batchBytes + bytes > MAX_BATCH_BYTES) {
      yield batch;
      batch = [];
      batchBytes = 0;
    }
    batch.push(span);
    batchBytes += bytes;
  }
  if (batch.length > 0) yield batch;
}

/** One request on each line, as the Collector's file exporter writes them. */
export function* otlpLines(outgoing: Outgoing): Generator<string> {
  for (const batch of batchesOf(outgoing)) yield `${otlpJson(batch)}\n`;
}

function expanded(stored: StoredSpan, derived: Attributes): { span: StoredSpan; bytes: number } {
  const added = definedFields(derived);
  const span = { ...stored, attributes: { ...stored.attributes, ...added } };
  const bytes = Buffer.byteLength(otlpJson([span]));
  return bytes > MAX_DERIVED_SPAN_BYTES && Object.keys(added).length > 0 ? expanded(stored, {}) : { span, bytes };
}

/**
 * An `ExportTraceServiceRequest` in OTLP's JSON encoding. The SDK writes every whole number as a bare `intValue`, even
 * 1e300. OTLP wants integers as strings, and a number past 2^53 reached us as a double.
 */
export function otlpJson(spans: readonly StoredSpan[]): string {
  const json = new TextDecoder().decode(JsonTraceSerializer.serializeRequest(toSdkSpans(spans)));
  return json.replace(INT_VALUE, (_, digits: string) =>
    Number.isSafeInteger(Number(digits)) ? `{"intValue":"${digits}"}` : `{"doubleValue":${digits}}`,
  );
}

/** For the SDK's serializers. They group spans by the identity of their resource, so equal ones must be one object. */
export function toSdkSpans(spans: readonly StoredSpan[]): ReadableSpans {
  return [...groupBy(spans, (span) => JSON.stringify(span.resource))].flatMap(([json, group]) => {
    const resource = { attributes: JSON.parse(json) };
    return group.map((span) => toSdkSpan(span, resource));
  }) as ReadableSpans;
}

function toSdkSpan(span: StoredSpan, resource: SdkSpan["resource"]): SdkSpan {
  const context = (spanId: string, traceId = span.traceId) => ({ traceId, spanId, traceFlags: SAMPLED });
  const { events = [], links = [] } = span;
  return {
    name: span.name,
    // OTLP numbers kinds from 1, and the API from 0.
    kind: span.kind - 1,
    spanContext: () => context(span.spanId),
    parentSpanContext: span.parentSpanId ? context(span.parentSpanId) : undefined,
    startTime: hrTime(span.start),
    endTime: hrTime(span.end),
    status: span.status ?? { code: 0 },
    attributes: { ...definedFields(span.attributes), ...originAttribute(span) },
    events: events.map(withBodyAsAttribute).map((event) => ({ ...event, time: hrTime(event.time) })),
    links: links.map(({ spanId, traceId, attributes }) => ({ context: context(spanId, traceId), attributes })),
    resource,
    instrumentationScope: span.scope,
    droppedAttributesCount: span.dropped?.attributes ?? 0,
    droppedEventsCount: span.dropped?.events ?? 0,
    droppedLinksCount: span.dropped?.links ?? 0,
  };
}

function hrTime(nanos: UnixNanos): [number, number] {
  return [Number(BigInt(nanos) / 1_000_000_000n), Number(BigInt(nanos) % 1_000_000_000n)];
}
