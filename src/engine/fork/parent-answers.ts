/** Which of the parent's steps may answer a call after the fork. */

import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type Reach, reachOf } from "../../session/command-reach.js";
import { readProcessStep } from "../../session/process-step.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { KINDS } from "../../session/step-kinds.js";
import type { Call } from "../call.js";
import type { IgnoreRules } from "../matching/ignore.js";
import { Matcher } from "../matching/matcher.js";

/** An agent that polls for a change which the parent never saw would otherwise be told the same thing for ever. */
const MAX_REPEATS = 10;

/** What a fork knows of its project, in a run that has one. */
export interface ForkFiles {
  leave(step: number): void;
  /** How the files that a command or a tool of the parent may have used differ in the fork. */
  differenceAt(step: Step): { paths: string[]; repository: boolean };
  /** False if git could take files of the workspace, which a stranger may have written, for a repository with settings. */
  isSafeForGit(): boolean;
}

/** `stale` is a step with the same request, whose answer came from other files than the fork has. */
export type Reuse = { step: Step } | { stale?: Step; paths?: string[] };

export class ParentAnswers {
  files: ForkFiles | undefined;
  /** Every call of the parent that may be served again, whichever process or tool made it. */
  private reusable: Matcher | undefined;
  private readonly repeats = new Map<number, number>();

  constructor(
    private readonly parent: Session,
    private readonly ignore: IgnoreRules | undefined,
  ) {}

  /** `found` is the unused step of the parent that the call matches. */
  find(call: Call, found: Step | undefined, redactor: Redactor): Reuse {
    let miss: Reuse = {};
    for (const step of this.candidates(call, found, redactor)) {
      const { paths, repository } = this.differenceAt(step);
      if (paths.length > 0 || repository) miss = { stale: step, paths, ...miss };
      else if (step === found) return { step };
      else {
        const repeats = (this.repeats.get(step.step) ?? 0) + 1;
        this.repeats.set(step.step, repeats);
        return repeats <= MAX_REPEATS ? { step: { ...step, seq: -1 } } : {};
      }
    }
    return miss;
  }

  private *candidates(call: Call, found: Step | undefined, redactor: Redactor): Generator<Step> {
    // A command may have been left running, or been killed, by the agent itself.
    if (found && (isWhole(found) || (found.kind === "process" && !found.problem))) yield found;
    const matcherOf = (steps: Step[]) => new Matcher(steps, this.ignore, false, redactor);
    this.reusable ??= matcherOf(this.parent.steps.filter(isRepeatable));
    const first = this.reusable.peek(call);
    if (!first) return;
    yield first;
    const alike = this.parent.steps.slice(first.step + 1).filter(({ name }) => name === first.name);
    const others = matcherOf(alike.filter(isRepeatable));
    for (let step = others.take(call); step; step = others.take(call)) yield step;
  }

  private differenceAt(step: Step): ReturnType<ForkFiles["differenceAt"]> {
    const reach = reachOfStep(step);
    const mayUseFiles = step.kind === "tool" || (step.kind === "process" && reach !== "machine");
    if (!this.files || !mayUseFiles) return { paths: [], repository: false };
    const difference = this.files.differenceAt(step);
    return reach === "repository" ? { ...difference, paths: [] } : difference;
  }
}

/** Whether the step is a look at the repository on the agent's way out. That has no effect, like reading a file. */
export function isLastLook(parent: Session, step: Step): boolean {
  const isAtExit = !parent.steps.slice(step.step).some(({ kind }) => kind === "model");
  const { line = "", folder } = readProcessStep(step) ?? {};
  return isAtExit && folder === "." && /^git [^;&|]*$/.test(line) && reachOf(line) !== "anything";
}

/** Whether a fork that has changed other files than its parent could miss this step. */
export function mayBeMissed(parent: Session, step: Step): boolean {
  if (step.kind !== "process") return step.kind === "tool";
  return ["reads", "anything"].includes(reachOfStep(step)) && !isLastLook(parent, step);
}

function reachOfStep(step: Step): Reach {
  return reachOf(readProcessStep(step)?.line ?? "");
}

/** Making such a call again would have effects or cost money. A clock or a typed line is never served twice. */
function isRepeatable(step: Step): boolean {
  const { afterFork, billed } = KINDS[step.kind];
  return (afterFork === "tool-miss" || (afterFork === "reuse" && billed === true)) && isWhole(step);
}

function isWhole({ outcome, problem, rebuilt }: Step): boolean {
  const hasEnded = outcome === "complete" || outcome === "error" || outcome === "cancelled";
  return hasEnded && !problem && rebuilt?.tool?.hasResult !== false;
}
