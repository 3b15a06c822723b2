import type { SdkSpan } from "../sdk-span.js";
import type { StoredSpan, UnixNanos } from "../span.js";
import { grouped } from "./otlp-json.js";

const SAMPLED = 1;

/** Stored spans in the shape that the SDK's exporters read. They group spans by the identity of their resource. */
export function toSdkSpans(spans: readonly StoredSpan[]): SdkSpan[] {
  return grouped(spans, (span) => span.resource).flatMap((group) => {
    const resource = { attributes: group[0].resource };
    return group.map((span) => toSdkSpan(span, resource));
  });
}

function toSdkSpan(span: StoredSpan, resource: SdkSpan["resource"]): SdkSpan {
  const context = (spanId: string, traceId = span.traceId) => ({ traceId, spanId, traceFlags: SAMPLED });
  return {
    name: span.name,
    // OTLP numbers kinds from 1, and the API from 0.
    kind: span.kind - 1,
    spanContext: () => context(span.spanId),
    parentSpanContext: span.parentSpanId ? context(span.parentSpanId) : undefined,
    startTime: hrTime(span.start),
    endTime: hrTime(span.end),
    status: span.status ?? { code: 0 },
    attributes: span.attributes,
    events: (span.events ?? []).map(({ name, time, attributes }) => ({ name, time: hrTime(time), attributes })),
    links: (span.links ?? []).map((link) => ({
      context: context(link.spanId, link.traceId),
      attributes: link.attributes,
    })),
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
