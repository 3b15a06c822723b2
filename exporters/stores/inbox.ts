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
  /** Nothing when the segment has been deleted. */
  read(name: string): Promise<Buffer | undefined>;
  writer(): InboxWriter;
  /** The index is only a cache, and can be rebuilt from the segments. */
  readIndex(): Promise<string | undefined>;
  writeIndex(text: string): Promise<void>;
}

/** Both methods throw when they cannot store, and may be tried again. */
export interface InboxWriter {
  /** When this returns, the span survives the process being killed. */
  write(span: StoredSpan): void;
  /** When this resolves, the spans survive a power cut. With none, it checks that the store can be written. */
  commit(spans: readonly StoredSpan[]): Promise<void>;
}
