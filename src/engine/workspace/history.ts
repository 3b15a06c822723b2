/** Folds a project's history into the state at one moment. */
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type FileState, type ProjectEvent, startEvents } from "../../session/changes.js";
import { type Base, type RepositoryState, readBase, readRepositoryState } from "../../session/repository-state.js";
import { relativeName } from "./own-paths.js";
import { Tracker } from "./tracker.js";

/** Absent for a run that changed no file and ran no command. */
export function baseOf(events: readonly ProjectEvent[]): Base | undefined {
  return readBase(events.find(({ note }) => note.base)?.note.base);
}

export function repositoryStates(events: readonly ProjectEvent[]): RepositoryState[] {
  return events.flatMap(({ note }) => readRepositoryState(note.repository) ?? []);
}

/** How these events leave each path. */
export function statesAfter(events: readonly ProjectEvent[]): Map<string, FileState> {
  return new Map(events.flatMap(({ change }) => (change ? [[change.path, change.after] as const] : [])));
}

/** How these events found each path. */
export function statesBefore(events: readonly ProjectEvent[]): Map<string, FileState> {
  return new Map(events.toReversed().flatMap(({ change }) => (change ? [[change.path, change.before] as const] : [])));
}

/** A session that changed no file and ran no command has no base. The project as it is today takes its place. */
export function withBase(
  events: readonly ProjectEvent[],
  today: { root: string; folder: string; redactor: Redactor; ours: readonly string[] },
): readonly ProjectEvent[] {
  if (baseOf(events)) return events;
  const ours = today.ours.map((own) => relativeName(today.root, own));
  return startEvents(new Tracker({ ...today, ours, warn() {} }).start() ?? []);
}
