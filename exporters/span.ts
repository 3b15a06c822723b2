/** An OTLP attribute value as JSON. Our own attributes are only ever strings and numbers. */
export type AttributeValue = string | number | boolean | null | AttributeValue[] | { [key: string]: AttributeValue };
export type Attributes = Record<string, AttributeValue | undefined>;

/** Nanoseconds since the Unix epoch, in decimal: they do not fit a JSON number. */
export type UnixNanos = string;

export interface SpanEvent {
  name: string;
  time: UnixNanos;
  attributes: Attributes;
  /** Set for a log record that has been joined to its span. */
  body?: AttributeValue;
}

export interface SpanLink {
  traceId: string;
  spanId: string;
  attributes: Attributes;
}

export const SpanKind = { internal: 1, server: 2, client: 3, producer: 4, consumer: 5 } as const;
export const StatusCode = { unset: 0, ok: 1, error: 2 } as const;

/**
 * A finished span as we store it, whichever SDK or wire format it came from. Ids are lower-case hex, and `kind` and
 * `status.code` use OTLP's numbers.
 *
 * In a span read from a session, long attributes are getters that expand a delta each time: read only those you need.
 */
export interface StoredSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: number;
  start: UnixNanos;
  end: UnixNanos;
  status?: { code: number; message?: string };
  attributes: Attributes;
  events?: SpanEvent[];
  links?: SpanLink[];
  /** How much the producer's limits discarded. Absent when nothing was. */
  dropped?: { attributes?: number; events?: number; links?: number };
  /**
   * Set when this is really a log record, which is stored in a span's shape: `spanId` is the span it belongs to, `name`
   * its event name, and `start` its time. `ordinal` is its place among that span's records in the batch it came in.
   */
  log?: { body?: AttributeValue; ordinal: number };
  /** Set when it was read past the damage in a segment. */
  unverified?: boolean;
  resource: Attributes;
  scope: { name: string; version?: string };
}

export function stringAttribute(span: Pick<StoredSpan, "attributes">, key: string): string | undefined {
  const value = span.attributes[key];
  return typeof value === "string" ? value : undefined;
}

export function numberAttribute(span: Pick<StoredSpan, "attributes">, key: string): number | undefined {
  const value = span.attributes[key];
  return typeof value === "number" ? value : undefined;
}

export function nanosToMillis(nanos: UnixNanos): number {
  return Number(BigInt(nanos) / 1000n) / 1000;
}

export function millisToNanos(millis: number): UnixNanos {
  return String(BigInt(Math.round(millis * 1000)) * 1000n);
}

export function spanKey({ traceId, spanId }: Pick<StoredSpan, "traceId" | "spanId">): string {
  return `${traceId}-${spanId}`;
}
