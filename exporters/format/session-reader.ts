import { type Damage, RUN_SEGMENT, type SessionFiles } from "./lines.js";
import { readSegment, type Segment } from "./segment-reader.js";

/**
 * `unsealed` is a crash or a run in progress, and all its whole lines are usable. `open-ended` comes from writers that
 * cannot know when a run has ended.
 */
export type Integrity = { state: "intact" | "unsealed" | "open-ended" } | ({ state: "altered" } & Damage);

export function readSessionFiles(files: SessionFiles) {
  const segments = files.segments.map(readSegment);
  const times = segments.flatMap((segment) => (segment.header ? [String(segment.header.createdAt)] : []));
  return {
    id: files.id,
    location: files.location,
    createdAt: times.sort()[0] ?? new Date(0).toISOString(),
    integrity: integrityOf(segments, files),
    segments,
    spans: segments.flatMap((segment) => segment.spans),
  };
}

export function describeDamage({ segment, line, reason }: Damage): string {
  return `${segment}${line === undefined ? "" : `, line ${line}`}: ${reason}`;
}

function integrityOf(segments: Segment[], { lone, received }: SessionFiles): Integrity {
  if (received?.damage) return { state: "altered", ...received.damage };
  const run = segments.find((segment) => segment.header?.role === "run");
  const hasMembers = segments.some((segment) => segment.header?.role === "member");
  const damage = segments.find((segment) => segment.damage)?.damage ?? (run && damageAgainstSeal(run, segments));
  if (damage) return { state: "altered", ...damage };
  if (run) return { state: run.seal ? "intact" : "unsealed" };
  // Cut off inside its header, the run's segment has no role to be found by.
  if (segments.some(({ end }) => end.name === RUN_SEGMENT && end.lines === 0)) return { state: "unsealed" };
  if (hasMembers && lone) return { state: segments[0]?.seal ? "intact" : "unsealed" };
  if (hasMembers) return { state: "altered", segment: RUN_SEGMENT, reason: "it is missing" };
  return { state: segments.some((segment) => segment.header) ? "open-ended" : "unsealed" };
}

function damageAgainstSeal(run: Segment, segments: Segment[]): Damage | undefined {
  if (!run.seal) return undefined;
  const present = new Map(segments.filter((segment) => segment !== run).map(({ end }) => [end.name, end]));
  for (const { name, lines, hash } of run.seal.segments ?? []) {
    const end = present.get(name);
    if (!end) return { segment: name, reason: "the seal names this segment, and it is missing" };
    if (end.lines !== lines) {
      const reason = `the seal counts ${lines} lines in this segment, and it has ${end.lines}`;
      return { segment: name, line: Math.min(lines, end.lines) + 1, reason };
    }
    if (end.hash !== hash) return { segment: name, line: lines, reason: "it is not the segment that was sealed" };
    present.delete(name);
  }
  const [extra] = present.keys();
  return extra === undefined ? undefined : { segment: extra, reason: "it was added after the session was sealed" };
}
