import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { JsonObject } from "../../base/json.js";
import { type FileState, inheritedSteps, type ProjectEvent, readHistory } from "../../session/changes.js";
import { type RepositoryState, readRepositoryState } from "../../session/repository-state.js";
import { enclosingTools, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type Ledger, summaryOf } from "./change-log.js";
import { Disk, keyOf, redactState } from "./disk.js";
import { baseOf, repositoryStates, statesAfter, statesBefore } from "./history.js";

/** How a fork's files differ from those that one of its parent's steps began with. */
export interface Difference {
  paths: string[];
  /** Whether the head, the index or the stash differs. */
  repository: boolean;
}

/** The history of the project in the session that a run is answered from. */
export class ParentFiles {
  readonly events: ProjectEvent[];

  constructor(
    private readonly session: Session,
    private readonly redactor: Redactor,
  ) {
    this.events = readHistory(session);
  }

  /** What a step did, with the steps inside it. */
  causedBy({ step }: Step): ProjectEvent[] {
    const { steps } = this.session;
    const isInside = (by: number) => enclosingTools(this.session, steps[by]).some((tool) => tool.step === step);
    return this.events.filter(({ by }) => by !== undefined && (by === step || (by > step && isInside(by))));
  }

  /** The paths that a step read or changed, as far as is known. The empty one stands for all. */
  usesOf(step: Step): string[] {
    if (step.kind === "process") return [""];
    const named = ({ note, change }: ProjectEvent) =>
      Array.isArray(note.uses) ? note.uses.map(String) : (change?.path ?? []);
    return [...new Set(this.causedBy(step).flatMap(named))];
  }

  pathsWith(text: string): string[] {
    const has = (state: FileState) => state.type === "file" && bodyBytes(state.content).includes(text);
    return this.events.flatMap(({ change }) =>
      change && (has(change.before) || has(change.after)) ? change.path : [],
    );
  }

  /** The notes for a child that leaves at this step. Those of later changes say how to undo them in today's folder. */
  inheritance(forkStep: number): JsonObject[] {
    const inherited = inheritedSteps(this.session);
    const place = (step: number) => inherited.findLastIndex((one) => one.step <= step);
    const past = this.events.filter(({ step }) => step < forkStep);
    const copies = past.map(({ step, by, note }) => ({ ...note, past: place(step), by: by && place(by) }));
    const known = statesAfter(past.filter(({ note }) => !note.ignored));
    const later = statesBefore(this.events.filter(({ step, note }) => step >= forkStep && !note.ignored));
    const isInGit = baseOf(this.events)?.prefix !== undefined;
    const undone = [...later].filter(([name, { type }]) => !known.has(name) && (!isInGit || type === "absent"));
    return [...copies, ...undone.map(([name, state]) => ({ path: name, after: state, given: true, past: -1 }))];
  }

  /** `workspace` is absent when the fork's files are still those of its step. */
  difference({ step }: Step, forkStep: number, workspace?: { folder: string; changed: Ledger }): Difference {
    // A served step's changes are all applied as it begins.
    const earlier = this.events.filter((event) => (event.by ?? event.step) < step);
    const atFork = this.events.filter((event) => event.step < forkStep);
    const first = statesBefore(this.events);
    const [expected, inherited] = [statesAfter(earlier), statesAfter(atFork)];
    const own = new Map(workspace?.changed.paths);
    const disk = workspace && new Disk(workspace.folder);

    const differs = (name: string) => {
      const [wanted, given] = [expected.get(name) ?? first.get(name), inherited.get(name) ?? first.get(name)];
      const key = wanted ? keyOf(wanted) : own.get(name);
      if (!disk || !own.has(name)) return key !== (given && keyOf(given));
      const state = redactState(path.join(disk.root, name), disk.read(name), this.redactor);
      return key !== keyOf(state) && key !== keyOf(summaryOf(disk, name, this.redactor));
    };
    const repository = readRepositoryState(workspace?.changed.repository) ?? repositoryStates(atFork).at(-1);
    return {
      paths: [...new Set([...first.keys(), ...own.keys()])].filter(differs),
      repository: gitKey(repository) !== gitKey(repositoryStates(earlier).at(-1)),
    };
  }
}

function gitKey(state: RepositoryState | undefined): string {
  return JSON.stringify([state?.head, state?.branch, state?.staged, state?.stash.length]);
}
