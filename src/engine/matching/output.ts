/** Each line that the agent printed when recording must be printed again, in order. Added lines are fine. */
import { sharedEnds } from "../../../exporters/format/delta.js";
import { firstWhere } from "../../../exporters/redaction/edits.js";
import { groupBy } from "../../base/groups.js";
import { readJournal } from "../../session/journal.js";
import { type OutputDescriptor, type Printed, printedBy, STREAM_NAMES } from "../../session/output.js";
import type { Session } from "../../session/session.js";
import type { Track } from "../../session/tracks.js";
import type { DriftDetail } from "../drift.js";
import { Ignore, type IgnoreRules } from "./ignore.js";
import { differInSecrets, lineKeys, pythonLines } from "./printed-line.js";
import { showDifference } from "./show-difference.js";

const LINES_SHOWN = 8;
/** How far past the last match a line is looked for that differs only in a secret. */
const SECRET_SEARCH_LINES = 200;

interface Line {
  text: string;
  key: string;
  index: number;
}

/** Recorded lines that are missing, one after another, and what was printed in their place. */
interface Hunk {
  missing: Line[];
  instead: Line[];
  /** Whether no later line was found. */
  isLast: boolean;
}

/** Each process is looked for in the lines of all, so it does not matter how they interleave, or which is which. */
export function outputDrift(session: Session, printed: Printed[], ignore?: IgnoreRules): DriftDetail | undefined {
  const tracks = session.tracks.filter(({ facts }) => !facts.insideTool);
  const pids = [...tracks.flatMap(printedBy), ...printed].flatMap((note) => note.pids ?? []);
  const keyOf = lineKeys(new Ignore(ignore), new Set(pids));
  const steady = tracks.some(({ facts }) => facts.language === "python") ? pythonLines() : String;
  const linesOf = (notes: Printed[], fd: OutputDescriptor) =>
    notes
      .flatMap((note) => (note.fd === fd ? note.lines : []))
      .map((text) => ({ text, key: keyOf(steady(text)) }))
      .filter(({ key }) => key !== "")
      .map((line, index) => ({ ...line, index }));
  // A deferred line may have come from inside a tool, which replay does not run.
  const hasTools = session.steps.some(({ kind }) => kind === "tool");

  const hunks = ([1, 2] as const).flatMap((fd) => {
    const output = new ReplayOutput(linesOf(printed, fd));
    return tracks.flatMap((track) => {
      const notes = printedBy(track).filter(({ deferred }) => !(deferred && hasTools));
      const found = output.lacks(linesOf(notes, fd), !hasChildren(track, tracks));
      return found.filter((hunk) => !(endsSooner(hunk) && wasStopped(track))).map((hunk) => ({ ...hunk, fd }));
    });
  });
  const [first] = hunks;
  if (!first) return undefined;
  const count = hunks.reduce((sum, { missing }) => sum + missing.length, 0);
  const [expected, actual] = [first.missing, likeliest(first)].map((lines) =>
    lines
      .slice(0, LINES_SHOWN)
      .map(({ text }) => text)
      .join("\n"),
  );
  const difference = showDifference({ path: [], expected, actual }, STREAM_NAMES[first.fd]);
  return { reason: "output", step: session.steps.length, count, difference };
}

/** One stream of a replay. Each of its lines stands for at most one recorded line. */
class ReplayOutput {
  private readonly byKey: Map<string, Line[]>;
  private readonly used = new Map<string, number>();

  constructor(private readonly lines: Line[]) {
    this.byKey = groupBy(lines, ({ key }) => key);
  }

  lacks(recorded: Line[], inOrder: boolean): Hunk[] {
    const hunks: Hunk[] = [];
    let missing: Line[] = [];
    let next = 0;
    const endHunk = (end?: number) => {
      if (missing.length > 0) hunks.push({ missing, instead: this.lines.slice(next, end), isLast: end === undefined });
      missing = [];
    };
    for (const line of recorded) {
      const found = this.take(line.key, next) ?? (inOrder ? undefined : this.take(line.key, 0));
      if (found) {
        endHunk(found.index);
        next = found.index + 1;
      } else missing.push(line);
    }
    endHunk();
    return hunks;
  }

  private take(key: string, from: number): Line | undefined {
    const equal = this.byKey.get(key) ?? [];
    const used = this.used.get(key) ?? 0;
    const found = used < equal.length ? equal[firstWhere(equal, ({ index }) => index >= from)] : undefined;
    if (found) this.used.set(key, used + 1);
    return found ?? this.lines.slice(from, from + SECRET_SEARCH_LINES).find((line) => differInSecrets(key, line.key));
  }
}

/** Among many added lines, those from the one that is most like the first missing line. */
function likeliest({ missing, instead }: Hunk): Line[] {
  const wanted = missing[0]?.text ?? "";
  const likeness = instead.map(({ text }) => sharedEnds(wanted, text));
  const best = likeness.indexOf(likeness.reduce((a, b) => Math.max(a, b), 0));
  return instead.length <= missing.length ? instead : instead.slice(best, best + missing.length);
}

/** Replay does not decide when a worker or a child that runs again is heard from, so their parent's lines may swap. */
function hasChildren({ facts }: Track, tracks: Track[]): boolean {
  return tracks.some((other) => other.facts.process?.lineage.startsWith(`${facts.process?.lineage}/`));
}

/** Whether the output only ends at another place, which may be in the middle of a line. */
function endsSooner({ isLast, missing: [wanted], instead: [other] }: Hunk): boolean {
  return isLast && (!wanted || !other || wanted.key.startsWith(other.key) || other.key.startsWith(wanted.key));
}

/** A process that is stopped from outside may get less far on replay. */
function wasStopped({ ended, spans }: Track): boolean {
  return !ended || readJournal(spans).order.some(({ source }) => source.startsWith("!"));
}
