import type { Attributes, AttributeValue, StoredSpan } from "../span.js";

/** An `ExportTraceServiceRequest` in OTLP's JSON encoding. */
export function otlpJson(spans: readonly StoredSpan[]): string {
  const resourceSpans = grouped(spans, (span) => span.resource).map((ofResource) => ({
    resource: { attributes: keyValues(ofResource[0].resource) },
    scopeSpans: grouped(ofResource, (span) => span.scope).map((ofScope) => ({
      scope: ofScope[0].scope,
      spans: ofScope.map(spanJson),
    })),
  }));
  return JSON.stringify({ resourceSpans });
}

type Group = [StoredSpan, ...StoredSpan[]];

export function grouped(spans: readonly StoredSpan[], by: (span: StoredSpan) => unknown): Group[] {
  const groups = new Map<string, Group>();
  for (const span of spans) {
    const key = JSON.stringify(by(span));
    const group = groups.get(key);
    if (group) group.push(span);
    else groups.set(key, [span]);
  }
  return [...groups.values()];
}

function spanJson(span: StoredSpan): object {
  const { traceId, spanId, parentSpanId, name, kind, status, dropped } = span;
  return {
    traceId,
    spanId,
    parentSpanId,
    name,
    kind,
    startTimeUnixNano: span.start,
    endTimeUnixNano: span.end,
    attributes: keyValues(span.attributes),
    droppedAttributesCount: dropped?.attributes,
    events: span.events?.map(({ name, time, attributes }) => ({
      name,
      timeUnixNano: time,
      attributes: keyValues(attributes),
    })),
    droppedEventsCount: dropped?.events,
    links: span.links?.map((link) => ({ ...link, attributes: keyValues(link.attributes) })),
    droppedLinksCount: dropped?.links,
    status,
  };
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: anyValue(value) },
  );
}

function anyValue(value: AttributeValue): object {
  if (value === null) return {};
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number")
    return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: keyValues(value) } };
}
