/** The kinds of line in a segment, and the files of a session. docs/internals/session-format.md is the specification. */
import { hash } from "node:crypto";
import type { Attributes, StoredSpan } from "../span.js";
import type { DeltaOp } from "./delta.js";

export const FORMAT_NAME = "rewind-otel";
/** Format 2 has the same lines as format 1. Its spans add commands and notes, without which a replay would act again. */
export const FORMAT_VERSION = 2;
export const SEGMENT_SUFFIX = ".jsonl";
/** The segment of whoever started a run and will seal it. */
export const RUN_SEGMENT = "run.jsonl";

/**
 * `run` seals the session when the run ends, and names every `member` as it then stands. An `open` segment comes from
 * a writer that cannot know when a run has ended.
 */
export type SegmentRole = "run" | "member" | "open";

export interface HeaderLine {
  type: "header";
  format: typeof FORMAT_NAME;
  version: number;
  session: string;
  role: SegmentRole;
  createdAt: string;
}

/** A long attribute, as operations on the same attribute of the span on line `base`, or else on its own start. */
export interface Delta {
  base?: number;
  ops: DeltaOp[];
}

/** `resource` and `scope` are left out when they equal those of the span before. */
export interface SpanLine extends Omit<StoredSpan, "resource" | "scope"> {
  type: "span";
  deltas?: Record<string, Delta>;
  resource?: Attributes;
  scope?: StoredSpan["scope"];
}

/** Where a segment ends: how many lines it has, and the hash of the last. */
export interface SegmentEnd {
  name: string;
  lines: number;
  hash: string;
}

export interface SealLine {
  type: "seal";
  /** The number of lines before this one. */
  lines: number;
  segments?: SegmentEnd[];
}

export type Line = HeaderLine | SpanLine | SealLine;

export interface SegmentFile {
  name: string;
  bytes: Buffer;
}

/** Why a session cannot be trusted. `line` counts from 1, as an editor does. */
export interface Damage {
  segment: string;
  line?: number;
  reason: string;
}

/** A session as it is stored, before it is checked. */
export interface SessionFiles {
  id: string;
  /** Where it was read from, for messages. */
  location: string;
  segments: SegmentFile[];
  /** Set for one segment given on its own: the rest of its session is not expected. */
  lone?: boolean;
  /** Set for a session put together from a store's inbox. `damage` was found in the segments that it came from. */
  received?: { damage?: Damage };
}

const HASH_FIELD = ',"hash":"';
const SUFFIX_LENGTH = HASH_FIELD.length + 64 + '"}'.length;

/**
 * Adds a last field, `hash`, to a JSON object: the SHA-256 of the previous line's hash followed by the object's text.
 * The hash thus covers this line and all before it. The line end is outside the hash, because git rewrites it.
 */
export function chainLine(previousHash: string, json: string): { text: string; hash: string } {
  const digest = hash("sha256", previousHash + json);
  return { text: `${json.slice(0, -1)}${HASH_FIELD}${digest}"}`, hash: digest };
}

/** The hash that a line ends in, right or not. */
export function statedHash(text: string): string {
  return text.slice(HASH_FIELD.length - SUFFIX_LENGTH, -2);
}

/** The inverse of `chainLine`, or undefined if `text` does not follow from `previousHash`. */
export function unchainLine(previousHash: string, text: string): { json: string; hash: string } | undefined {
  const json = `${text.slice(0, -SUFFIX_LENGTH)}}`;
  const digest = hash("sha256", previousHash + json);
  return text.endsWith(`${HASH_FIELD}${digest}"}`) ? { json, hash: digest } : undefined;
}
