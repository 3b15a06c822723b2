import type { Attributes, StoredSpan } from "../span.js";
import { withBodyAsAttribute } from "./event-body.js";
import { otlpJson } from "./otlp-json.js";

/** A Collector takes 20 MiB over HTTP, but may pass a batch on over gRPC, where the default limit is 4 MiB. */
const MAX_BATCH_BYTES = 3 * 1024 * 1024;
/** Derived attributes are optional, so they are left out of a span that a backend might otherwise reject. */
const MAX_DERIVED_SPAN_BYTES = 16 * 1024 * 1024;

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
  const added = Object.entries(derived).filter(([, value]) => value !== undefined);
  const attributes = { ...stored.attributes, ...Object.fromEntries(added) };
  const span = { ...stored, attributes, events: stored.events?.map(withBodyAsAttribute) };
  const bytes = Buffer.byteLength(otlpJson([span]));
  return bytes > MAX_DERIVED_SPAN_BYTES && added.length > 0 ? expanded(stored, {}) : { span, bytes };
}
