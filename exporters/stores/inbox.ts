import { hash } from "node:crypto";
import { SEGMENT_SUFFIX } from "../format/lines.js";
import type { StoredSpan } from "../span.js";

export interface InboxSegment {
  name: string;
  /** In bytes. A segment only ever grows. */
  size: number;
}

/**
 * Where a store keeps spans that come with no run around them, from the span processor or the receiver. Each writer
 * has segments of its own, in which traces are mixed: a plain tool loop makes a trace for each call, and deltas must
 * reach from one to the next. Sessions are made of them on reading.
 */
export interface Inbox {
  segments(): Promise<InboxSegment[]>;
  /** Undefined if the segment has been deleted. */
  read(name: string): Promise<Buffer | undefined>;
  /** `onError` is called when an upload in the background fails. */
  writer(onError?: (error: unknown) => void): InboxWriter;
  /** Adds a segment that is already written, durably and whole. Adding the same again changes nothing. */
  add(bytes: Buffer, createdMs: number): Promise<void>;
  /** Deletes a segment unless it has grown past this size. Then it stays, perhaps under another name. */
  remove(segment: InboxSegment): Promise<void>;
  /** The index is only a cache, and can be rebuilt from the segments. */
  readIndex(): Promise<string | undefined>;
  writeIndex(text: string): Promise<void>;
}

/** The methods throw when they cannot store, and may be tried again. */
export interface InboxWriter {
  /** When this returns, the span survives the process being killed. */
  write(span: StoredSpan): void;
  /** When this resolves, the spans survive a power cut. With none, it checks that the store can be written. */
  commit(spans: readonly StoredSpan[]): Promise<void>;
  /** When this resolves, all that `write` was given is in the store. */
  flush(): Promise<void>;
  /** The local folder in which written spans wait for their upload, while there are any. */
  spool(): string | undefined;
}

/** A name that sorts by time and is the same only for the same bytes, which makes a repeated write harmless. */
export function nameByContent(bytes: Buffer, createdMs: number): string {
  return `${createdMs.toString(36)}-${hash("sha256", bytes).slice(0, 24)}${SEGMENT_SUFFIX}`;
}
