import { hash } from "node:crypto";
import { option } from "../../src/base/advice.js";
import { RewindError } from "../../src/base/errors.js";
import { type HeaderLine, SEGMENT_SUFFIX, type SessionFiles } from "../format/lines.js";
import type { StoredSpan } from "../span.js";
import type { Documents } from "./documents.js";

/** Where sessions are kept. Nothing here rewrites a stored session. */
export interface Store {
  readonly location: string;
  /** Whether a recording is spooled on the local disk, and reaches the store only through `put`. */
  readonly isRemote: boolean;
  readonly inbox: Inbox;
  readonly documents: Pick<Documents, keyof Documents>;
  /** The ids of all sessions. A store that does not exist yet has none. */
  list(): Promise<string[]>;
  /** For each id, a change marker like an ETag, which is found without reading the session. */
  stamps(): Promise<Map<string, string>>;
  read(id: string): Promise<SessionFiles | undefined>;
  /** The header of one of the session's segments, without reading its spans. */
  header(id: string): Promise<HeaderLine | undefined>;
  /** Adds a whole session, all or nothing. An id in use is an error. */
  put(files: SessionFiles): Promise<void>;
  /** Throws for an id in use. */
  checkFree(id: string): Promise<void>;
  /** Gives the local folder in which a recording's segments are written. A local store also claims the id. */
  create(id: string): string;
  /** Where a session of this id is, or would be. */
  locationOf(id: string): string;
  /** Deletes a session. Readers stop seeing it at once, even if the deletion is interrupted. */
  remove(id: string): Promise<void>;
  /** Deletes what interrupted writes left behind. An upload that began after this time may still be under way, and stays. */
  sweep(beforeMs: number): Promise<void>;
}

export function sessionExists(id: string, location: string): RewindError {
  return new RewindError("SESSION_EXISTS", `A session named "${id}" is already in ${location}, or is being written.`, {
    next: `Choose another name with ${option("id")}, or delete that session's folder.`,
  });
}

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
  /** Cheaper than listing the segments. It may be false when only an index is left. */
  isEmpty(): Promise<boolean>;
  /** Undefined if the segment has been deleted. */
  read(name: string): Promise<Buffer | undefined>;
  /** `onError` is called when an upload in the background fails. */
  writer(onError?: (error: unknown) => void): InboxWriter;
  /** Adds a segment that is already written, durably and whole. Adding the same again changes nothing. */
  add(bytes: Buffer, createdMs: number): Promise<void>;
  /** Deletes a segment unless it has grown past this size. Then it stays, perhaps under another name. */
  remove(segment: InboxSegment): Promise<void>;
  /** Where the files of the index can be changed in place, if anywhere. The index can be rebuilt from the segments. */
  indexFolder(): string | undefined;
  readIndex(name: string): Promise<Buffer | undefined>;
  /** With no bytes, it deletes the file. */
  writeIndex(name: string, bytes: Buffer | undefined): Promise<void>;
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
