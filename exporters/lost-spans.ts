/** A span that stands for others which were not stored, so that their session does not look whole. */
import { hash } from "node:crypto";
import { Attr } from "./attributes.js";
import { type Attributes, millisToNanos, SpanKind, type StoredSpan, stringAttribute } from "./span.js";

/** `attributes` say which conversation the trace belongs to, since none of its other spans may have come. */
export function lostMarker(traceId: string, spanIds: string[], atMs: number, attributes: Attributes = {}): StoredSpan {
  const lost = spanIds.join();
  const time = millisToNanos(atMs);
  return {
    traceId,
    spanId: hash("sha256", JSON.stringify([lost, attributes])).slice(0, 16),
    name: "rewind.lost",
    kind: SpanKind.internal,
    start: time,
    end: time,
    attributes: { ...attributes, [Attr.lost]: lost },
    resource: {},
    scope: { name: "rewind-otel" },
  };
}

export function isLostMarker(span: StoredSpan): boolean {
  return Attr.lost in span.attributes;
}

/** How many of the spans that markers name are still missing. A sender may have sent them again. */
export function countLost(spans: readonly StoredSpan[]): number {
  const named = spans.flatMap((span) => stringAttribute(span, Attr.lost)?.split(",").filter(Boolean) ?? []);
  const lost = new Set(named);
  for (const { spanId } of lost.size > 0 ? spans : []) lost.delete(spanId);
  return lost.size;
}
