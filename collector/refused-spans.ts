import { Attr } from "../exporters/attributes.js";
import { lostMarker } from "../exporters/lost-spans.js";
import type { Attributes, StoredSpan } from "../exporters/span.js";

const LABEL_KEYS = ["rewind.session.id", "session.id", "gen_ai.conversation.id"];
const LABEL_KEY = LABEL_KEYS.map((key) => key.replaceAll(".", "\\.")).join("|");
/** A span's two ids or a conversation's label, in JSON or in protobuf. */
const FOUND = new RegExp(
  [
    String.raw`"traceId":\s*"([\da-f]{32})",\s*"spanId":\s*"([\da-f]{16})"`,
    String.raw`\n\x10(.{16})\x12\x08(.{8})`,
    String.raw`"key":\s*"(${LABEL_KEY})",\s*"value":\s*\{\s*"stringValue":\s*"([^"\\]{1,256})"`,
    String.raw`[\n\x11\x16](${LABEL_KEY})\x12.\n(?=([\x01-\x7d]))`,
  ].join("|"),
  "gs",
);
/** More than the longest of those. */
const OVERLAP = 1024;
const MAX_SPANS = 100_000;

/** The spans of requests that were refused. Their ids are picked out of the bytes, which may be too many to decode. */
export class RefusedSpans {
  private readonly traces = new Map<string, { spanIds: Set<string>; labels: Attributes }>();
  private current: Attributes = {};
  private rest = "";
  count = 0;

  /** Takes a body piece by piece. */
  scan(chunk: Buffer, isLast = false): void {
    const text = this.rest + chunk.toString("latin1");
    const end = isLast ? text.length : Math.max(0, text.length - OVERLAP);
    const hex = (bytes: string) => Buffer.from(bytes, "latin1").toString("hex");
    for (const match of text.matchAll(FOUND)) {
      const [whole, traceId, spanId = "", rawTrace, rawSpan = "", key, label, rawKey, length = ""] = match;
      if (match.index >= end) break;
      const after = match.index + whole.length + 1;
      const value = label ?? text.slice(after, after + length.charCodeAt(0));
      if (traceId) this.add(traceId, spanId);
      else if (rawTrace) this.add(hex(rawTrace), hex(rawSpan));
      else this.current[key ?? rawKey ?? ""] ??= Buffer.from(value, "latin1").toString();
    }
    this.rest = text.slice(end);
  }

  addSpans(spans: readonly StoredSpan[]): void {
    for (const { traceId, spanId, attributes, log } of spans) {
      if (log) continue;
      for (const id of String(attributes[Attr.lost] ?? spanId).split(",")) this.add(traceId, id);
      for (const key of LABEL_KEYS) if (key in attributes) this.current[key] ??= String(attributes[key]);
    }
  }

  /** Gives a marker for each trace, leaving out the spans that have now `arrived`, and starts afresh. */
  take(arrived: readonly StoredSpan[] = []): StoredSpan[] {
    for (const { traceId, spanId } of arrived) this.traces.get(traceId)?.spanIds.delete(spanId);
    const lost = [...this.traces].filter(([, { spanIds }]) => spanIds.size > 0);
    this.traces.clear();
    this.count = 0;
    return lost.map(([traceId, { spanIds, labels }]) => lostMarker(traceId, [...spanIds], Date.now(), labels));
  }

  private add(traceId: string, spanId: string): void {
    this.current = {};
    if (this.count >= MAX_SPANS) return;
    const trace = this.traces.get(traceId) ?? { spanIds: new Set<string>(), labels: {} };
    this.traces.set(traceId, trace);
    this.count += Number(!trace.spanIds.has(spanId));
    trace.spanIds.add(spanId);
    this.current = trace.labels;
  }
}
