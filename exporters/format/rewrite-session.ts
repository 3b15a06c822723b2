import type { StoredSpan } from "../span.js";
import { deltaOf } from "./delta-values.js";
import type { SegmentEnd, SegmentFile, SessionFiles } from "./lines.js";
import { peekHeader, readSegment } from "./segment-reader.js";
import { segmentBytes } from "./segment-writer.js";

type Change = (span: StoredSpan) => StoredSpan;

/**
 * A copy of an undamaged session with each span passed through `change`, and new chains. Only what was sealed is sealed
 * again. Never pass an altered session: the copy would verify as intact.
 */
export function rewriteSession(files: SessionFiles, change: Change): SessionFiles {
  const isRun = ({ bytes }: SegmentFile) => peekHeader(bytes)?.role === "run";
  const members = files.segments.filter((file) => !isRun(file)).map((file) => rewriteSegment(file, change, []));
  const ends = members.map((member) => readSegment(member).end);
  const runs = files.segments.filter(isRun).map((file) => rewriteSegment(file, change, ends));
  return { ...files, segments: [...runs, ...members] };
}

/** Each span as `change` gives it, but kept as deltas: whole, a long conversation's spans would not fit in memory. */
export function rewriteSpans(spans: StoredSpan[], change: Change): StoredSpan[] {
  const bytes = segmentBytes({ session: "", role: "open" }, (writer) => {
    for (const span of spans) writer.write(change(span));
  });
  return readSegment({ name: "", bytes }).spans;
}

/** Drops the half line that a killed writer left. It is no part of the session, so no scan has seen it. */
export function withoutTornLines(files: SessionFiles): SessionFiles {
  const segments = files.segments.map((file) => {
    const whole = { ...file, bytes: file.bytes.subarray(0, file.bytes.lastIndexOf("\n") + 1) };
    if (whole.bytes.length === file.bytes.length) return file;
    return readSegment(whole).end.lines === readSegment(file).end.lines ? whole : file;
  });
  return { ...files, segments };
}

function rewriteSegment(file: SegmentFile, change: Change, ends: SegmentEnd[]): SegmentFile {
  const { header, spans, seal } = readSegment(file);
  if (!header) return file;
  const options = {
    session: header.session,
    role: header.role,
    version: header.version,
    createdAt: new Date(Date.parse(header.createdAt) || 0),
    plain: !spans.some((span) => Object.keys(span.attributes).some((key) => deltaOf(span, key))),
  };
  const bytes = segmentBytes(options, (writer) => {
    for (const span of spans) writer.write(change(span));
    if (seal) writer.seal(seal.segments && ends);
  });
  return { name: file.name, bytes };
}
