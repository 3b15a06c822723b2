import type { Attributes, StoredSpan, UnixNanos } from "./span.js";

type HrTime = readonly [seconds: number, nanos: number];
type SdkContext = { traceId: string; spanId: string };

/** The part of the SDK's `ReadableSpan` that we read. Typed by shape, so that spans of SDK 2.x and 3.x both fit. */
export interface SdkSpan {
  readonly name: string;
  readonly kind: number;
  spanContext(): SdkContext;
  readonly parentSpanContext?: SdkContext & { isRemote?: boolean };
  readonly startTime: HrTime;
  readonly endTime: HrTime;
  readonly status: { code: number; message?: string };
  readonly attributes: object;
  readonly events: readonly { name: string; time: HrTime; attributes?: object }[];
  readonly links: readonly { context: SdkContext; attributes?: object }[];
  readonly resource: { attributes: object };
  readonly instrumentationScope: { name: string; version?: string };
  readonly droppedAttributesCount: number;
  readonly droppedEventsCount: number;
  readonly droppedLinksCount: number;
}

export function fromSdkSpan(span: SdkSpan): StoredSpan {
  const { traceId, spanId } = span.spanContext();
  const { droppedAttributesCount, droppedEventsCount, droppedLinksCount } = span;
  const dropped = { attributes: droppedAttributesCount, events: droppedEventsCount, links: droppedLinksCount };
  const events = span.events.map((event) => ({ name: event.name, time: nanos(event.time), ...attributesOf(event) }));
  const links = span.links.map((link) => ({ ...idsOf(link.context), ...attributesOf(link) }));
  return {
    traceId,
    spanId,
    parentSpanId: span.parentSpanContext?.spanId,
    name: span.name,
    // The API numbers kinds from 0, and OTLP from 1.
    kind: span.kind + 1,
    start: nanos(span.startTime),
    end: nanos(span.endTime),
    status: span.status.code ? { code: span.status.code, message: span.status.message } : undefined,
    attributes: { ...span.attributes },
    events: events.length > 0 ? events : undefined,
    links: links.length > 0 ? links : undefined,
    dropped: Object.values(dropped).some(Boolean) ? dropped : undefined,
    resource: { ...span.resource.attributes },
    scope: { name: span.instrumentationScope.name, version: span.instrumentationScope.version },
  };
}

function idsOf({ traceId, spanId }: SdkContext): SdkContext {
  return { traceId, spanId };
}

function attributesOf({ attributes }: { attributes?: object }): { attributes: Attributes } {
  return { attributes: { ...attributes } };
}

function nanos([seconds, fraction]: HrTime): UnixNanos {
  return String(BigInt(Math.trunc(seconds)) * 1_000_000_000n + BigInt(Math.round(fraction)));
}
