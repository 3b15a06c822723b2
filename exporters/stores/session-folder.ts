import fs from "node:fs";
import path from "node:path";
import { RewindError } from "../../src/base/errors.js";
import { SEGMENT_SUFFIX, type SegmentFile, type SessionFiles } from "../format/lines.js";
import { type SegmentOptions, SegmentWriter } from "../format/segment-writer.js";

// Taken now, so that an agent which mocks `fs` does not mock its own recording.
const { appendFileSync, closeSync, openSync, writeFileSync } = fs;

export function segmentNames(folder: string): string[] {
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  return entries.flatMap((entry) => (isSegmentName(entry.name) && !entry.isDirectory() ? entry.name : [])).sort();
}

/** Another name would be written outside the session's folder, or never be read back. */
export function checkSegmentName(name: string): void {
  if (isSegmentName(name)) return;
  throw new RewindError("BAD_INPUT", `${JSON.stringify(name)} cannot be the name of a segment.`);
}

export function isSegmentName(name: string): boolean {
  // macOS leaves `._name` beside each file on some disks and in archives.
  return name.endsWith(SEGMENT_SUFFIX) && !name.startsWith(".") && !/[/\\]/.test(name);
}

export function readSessionFolder(folder: string, id = path.basename(folder)): SessionFiles {
  const segments = segmentNames(folder).map((name) => ({ name, bytes: fs.readFileSync(path.join(folder, name)) }));
  return { id, location: folder, segments };
}

export function writeSessionFolder(folder: string, segments: SegmentFile[]): void {
  for (const { name } of segments) checkSegmentName(name);
  for (const { name, bytes } of segments) writeFileSync(path.join(folder, name), bytes, { flag: "wx" });
}

/** Starts a segment. Each line is on its way to disk when `write` returns, so it survives a killed process. */
export function createSegment(folder: string, name: string, options: SegmentOptions): SegmentWriter {
  const file = path.join(folder, name);
  writeFileSync(file, "", { flag: "wx" });
  return new SegmentWriter((line) => appendToSegment(file, line), options);
}

/** No file stays open, and a segment that was deleted is not created again without its header. */
export function appendToSegment(file: string, text: string): void {
  const descriptor = openSync(file, fs.constants.O_WRONLY | fs.constants.O_APPEND);
  try {
    appendFileSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}
