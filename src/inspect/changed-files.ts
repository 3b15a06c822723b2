/** The changes to the project's files, as diffs: those of one step, and those in which two runs differ. */

import { groupBy } from "../base/groups.js";
import { changesByStep, type FileChange, isSameState, netChanges, readHistory } from "../session/changes.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { diffFile, type FileDiff } from "./diff/file-diff.js";
import { perSession } from "./per-session.js";

export interface FilesOnEachSide {
  a: FileDiff[];
  b: FileDiff[];
}

const byStep = perSession(changesByStep);

export function changesAt(session: Session, step: Pick<Step, "step"> | undefined): FileChange[] {
  return (step && byStep(session).get(step.step)) ?? [];
}

export function hasChanges(session: Session): boolean {
  return byStep(session).size > 0;
}

export function changedFiles(session: Session, step: Pick<Step, "step">): FileDiff[] {
  return changesAt(session, step).map(diffFile);
}

/** What the whole run did to each file, and the steps that changed it. One that was changed back has no `diff`. */
export function changesOverRun(session: Session): { path: string; diff?: FileDiff; steps: number[] }[] {
  const inOrder = [...byStep(session)].sort(([a], [b]) => a - b);
  const events = inOrder.flatMap(([step, changes]) => changes.map((change) => ({ step, change, note: {} })));
  const net = new Map(netChanges(events).map((change) => [change.path, diffFile(change)]));
  const byPath = groupBy(events, ({ change }) => change.path);
  return [...byPath].map(([path, made]) => ({ path, diff: net.get(path), steps: made.map(({ step }) => step) }));
}

/** Each step's changes, but for those that the other made too. */
export function differingStepFiles(
  sessionA: Session,
  a: Step | undefined,
  sessionB: Session,
  b: Step | undefined,
): FilesOnEachSide {
  if (!areKnown(sessionA, sessionB)) return { a: [], b: [] };
  const own = (changes: FileChange[], others: FileChange[]) => {
    const states = new Map(others.map(({ path, after }) => [path, after]));
    return changes.flatMap((change) => {
      const other = states.get(change.path);
      return other && isSameState(change.after, other) ? [] : diffFile(change);
    });
  };
  const [ofA, ofB] = [changesAt(sessionA, a), changesAt(sessionB, b)];
  return { a: own(ofA, ofB), b: own(ofB, ofA) };
}

/** A file that only one of the runs changed is taken to be, in the other, as the one found it. */
export function differingEndFiles(a: Session, b: Session): FileDiff[] {
  if (!areKnown(a, b)) return [];
  const net = (session: Session) => netChanges(readHistory(session).filter(({ note }) => !note.ignored));
  const ends = new Map(net(a).map(({ path, before, after }) => [path, { path, before: after, after: before }]));
  for (const { path, before, after } of net(b))
    ends.set(path, { path, before: ends.get(path)?.before ?? before, after });
  const differing = [...ends.values()].filter(({ before, after }) => !isSameState(before, after));
  return differing.sort((one, other) => (one.path < other.path ? -1 : 1)).map(diffFile);
}

/** What a session that was recorded without its effects did to files is unknown, and so is no difference. */
function areKnown(...sessions: Session[]): boolean {
  return sessions.every(({ facts }) => facts.roots);
}
