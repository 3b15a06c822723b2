/** What happened to the project folder during a run, read from the `changes` notes. */
import { asBody, type Body } from "../../exporters/body.js";
import { nanosToMillis } from "../../exporters/span.js";
import { groupBy } from "../base/groups.js";
import { asNumber, asObject, asString, isObject, type JsonObject } from "../base/json.js";
import { readNotes } from "./notes.js";
import type { Session } from "./session.js";
import type { Step } from "./step.js";

export type FileState =
  | { type: "absent" | "folder" }
  | { type: "link"; target: string }
  /** `redacted` is set when the content is not the file's own, since secrets were taken out. */
  | { type: "file"; mode: number; content: Body; redacted?: boolean }
  /** A file whose content is not held. `why` is a phrase, such as "it is larger than 8 MB". */
  | { type: "lacking"; mode: number; why: string; digest: string };

export interface FileChange {
  /** Relative to the project folder, with `/`. It never leaves that folder, and never enters `.git`. */
  path: string;
  before: FileState;
  after: FileState;
}

/** The step that stands for the time before the first one. */
export const START = -1;

/** One entry of the project's history. `note` is what was stored, for the reader of its kind. */
export interface ProjectEvent {
  /** The step that it belongs to, or `START`. */
  step: number;
  /** The command or tool that did it. Absent for what the agent's own code did. */
  by?: number;
  note: JsonObject;
  change?: FileChange;
}

type Steps = Pick<Session, "tracks" | "steps">;

/** The files that each step changed, by its number. What changed before the first step is under `START`. */
export function changesByStep(session: Steps): Map<number, FileChange[]> {
  // A `given` state is not the run's doing: it is work that was uncommitted at the start, or an edit made before a fork.
  const made = withCauses(session, readHistory(session)).filter(({ note }) => !note.given && !note.ignored);
  const byStep = [...groupBy(made, ({ step, by }) => by ?? step)].map(
    ([step, events]) => [step, netChanges(events)] as const,
  );
  return new Map(byStep.filter(([, changes]) => changes.length > 0));
}

/** An agent may run commands that change nothing between a model's answer and the write that it asks for. */
export function withCauses({ steps }: Steps, events: readonly ProjectEvent[]): ProjectEvent[] {
  const changing = new Set(events.map(({ by }) => by));
  const mayBeCause = ({ kind, step }: Step) => kind !== "process" || changing.has(step);
  return events.map((event) => {
    if (event.by !== undefined || event.note.given) return event;
    const cause = steps.slice(0, event.step + 1).findLast(mayBeCause);
    return cause?.kind === "model" ? { ...event, step: cause.step } : event;
  });
}

/** One change for each file that these events leave different, sorted by path. Folders are left out. */
export function netChanges(events: readonly ProjectEvent[]): FileChange[] {
  const asFile = (state: FileState): FileState => (state.type === "folder" ? { type: "absent" } : state);
  const net = new Map<string, FileChange>();
  for (const { path, before, after } of events.flatMap(({ change }) => change ?? [])) {
    net.set(path, { path, before: net.get(path)?.before ?? asFile(before), after: asFile(after) });
  }
  const changes = [...net.values()].filter(({ before, after }) => isSecret(after) || !isSameState(before, after));
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A change to such a file may be hidden by its placeholders. */
function isSecret(state: FileState): boolean {
  return state.type === "file" && state.redacted === true;
}

export function isExecutable(state: { type: string; mode?: number }): boolean {
  return ((state.mode ?? 0) & 0o100) !== 0;
}

export function isSameState(a: FileState, b: FileState): boolean {
  if (isExecutable(a) !== isExecutable(b)) return false;
  if (a.type === "file" && b.type === "file") return a.content.data === b.content.data;
  if (a.type === "link" && b.type === "link") return a.target === b.target;
  if (a.type === "lacking" && b.type === "lacking") return a.digest === b.digest;
  return a.type === b.type;
}

/** Every `changes` note, in the order of time. Each is written on a span of its own moment, which gives its step. */
export function readHistory(session: Steps): ProjectEvent[] {
  const timed = session.tracks.flatMap((track) =>
    track.spans.flatMap((span) =>
      readNotes([span], "changes").flatMap((note) =>
        isObject(note) ? { note, track, ms: nanosToMillis(span.end) } : [],
      ),
    ),
  );
  if (timed.length === 0) return [];
  const inherited = inheritedSteps(session);
  const lastInherited = (session.steps.findLast(({ forkPoint }) => forkPoint)?.step ?? Infinity) - 1;
  const past = (place: unknown) => Math.min(inherited[asNumber(place) ?? -1]?.step ?? START, lastInherited);

  const latest = new Map<string, FileState>();
  const sorted = timed.sort((a, b) => a.ms - b.ms);
  return sorted.map(({ note, track, ms }) => {
    const change = readChange(note, latest);
    if ("past" in note) return { step: past(note.past), by: "by" in note ? past(note.by) : undefined, note, change };
    const by = "by" in note ? track.steps.find(({ seq }) => seq === note.by)?.step : undefined;
    return { step: note.atStart ? START : stepAt(session.steps, ms, by), by, note, change };
  });
}

/** Notes that say how things stood before the first step, and are in no session yet. */
export function startEvents(notes: readonly JsonObject[]): ProjectEvent[] {
  const latest = new Map<string, FileState>();
  return notes.map((note) => ({ step: START, note, change: readChange(note, latest) }));
}

/** The steps that a fork's child repeats. A note that it copies from its parent names its step by a place in this list. */
export function inheritedSteps({ tracks, steps }: Steps): Step[] {
  const notStarted = new Set(tracks.filter(({ facts }) => facts.insideTool).map(({ id }) => id));
  return steps.filter(({ track }) => !notStarted.has(track));
}

/** What a long command does after a model has been called is not part of the state in which that call was made. */
function stepAt(steps: readonly Step[], ms: number, by: number | undefined): number {
  const last = steps.findLastIndex(({ startMs }) => startMs < ms);
  if (by === undefined) return last;
  return steps.slice(by + 1, last + 1).some(({ kind }) => kind === "model") ? last : by;
}

function readChange(note: JsonObject, latest: Map<string, FileState>): FileChange | undefined {
  const path = asString(note.path);
  if (path === undefined || !isProjectPath(path)) return undefined;
  const before = "before" in note ? readState(note.before) : (latest.get(path) ?? readState(undefined));
  const after = readState(note.after);
  latest.set(path, after);
  return { path, before, after };
}

/** Some file systems take other spellings for `.git`, and Windows takes `\` and `:` as part of a path's syntax. */
export function isProjectPath(path: string): boolean {
  const isUnsafe = (name: string) => /^(\.{0,2}|(\.git|git~\d)[. ]*)$/i.test(name.replace(/\p{Cf}/gu, ""));
  const forbidden = process.platform === "win32" ? /[\0\\:]/ : /\0/;
  return !forbidden.test(path) && !path.split("/").some(isUnsafe);
}

function readState(value: unknown): FileState {
  const { type, target, content, redacted, why, digest, ...rest } = asObject(value);
  const mode = (asNumber(rest.mode) ?? 0o644) & 0o777;
  const body = asBody(content);
  if (type === "absent" || type === "folder") return { type };
  if (type === "link" && typeof target === "string" && /^[^\0]+$/.test(target)) return { type, target };
  if (type === "file" && body) return { type, mode, content: body, redacted: redacted === true || undefined };
  return { type: "lacking", mode, why: asString(why) ?? "it was not stored", digest: asString(digest) ?? "" };
}
