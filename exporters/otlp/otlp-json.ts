/** Turns stored spans back into the SDK's form, so that its serializers and exporters can take them. */
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { groupBy } from "../../src/base/groups.js";
import type { SdkSpan } from "../sdk-span.js";
import type { StoredSpan, UnixNanos } from "../span.js";

type ReadableSpans = Parameters<typeof JsonTraceSerializer.serializeRequest>[0];

const SAMPLED = 1;

/** An `ExportTraceServiceRequest` in OTLP's JSON encoding. */
export function otlpJson(spans: readonly StoredSpan[]): string {
  return new TextDecoder().decode(JsonTraceSerializer.serializeRequest(toSdkSpans(spans)));
}

/** The SDK groups spans by the identity of their resource, so equal resources must be one object. */
export function toSdkSpans(spans: readonly StoredSpan[]): ReadableSpans {
  return [...groupBy(spans, (span) => JSON.stringify(span.resource))].flatMap(([json, group]) => {
    const resource = { attributes: JSON.parse(json) };
    return group.map((span) => toSdkSpan(span, resource));
  }) as ReadableSpans;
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
