/** What a search, a blame and an experiment store of their settings, and how one that is resumed is held to them. */
import { isDeepStrictEqual } from "node:util";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { newSessionId } from "../../exporters/stores/session-id.js";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { RewindError } from "../base/errors.js";
import { isRunning, type ProcessMark, thisProcess } from "../base/processes.js";
import { commandsOf, type Goal, type Goals } from "./goals.js";

/** What scores depend on, which a resumed job must share. Never run or loaded. */
export type Setup = Record<string, unknown>;

/** The process that runs a job, until that stops. */
export type RunningIn = ProcessMark;

/** That of the job which is resumed, or else of a new one. */
export function identityOf(saved?: { id: string; createdAt: string }): { id: string; createdAt: string } {
  const now = new Date();
  return { id: saved?.id ?? newSessionId(now), createdAt: saved?.createdAt ?? now.toISOString() };
}

/** A job's sessions are named after it, so that they are found after a kill. */
export function childId(jobId: string, number: number): string {
  return `${jobId}-${String(number).padStart(3, "0")}`;
}

export function runningIn(stoppedReason: string | null): RunningIn | undefined {
  return stoppedReason === null ? thisProcess() : undefined;
}

/** Only the machine that ran a job can tell whether its process is still there. */
export function stateOf<Stop extends string>(job: { stoppedReason: Stop | null; runningIn?: RunningIn }) {
  if (job.stoppedReason !== null) return job.stoppedReason;
  const isThere = isRunning(job.runningIn);
  return isThere === undefined ? "running, or killed" : isThere ? "running" : "killed";
}

/** A value as a result file stores it: plain JSON, redacted. */
export function storedForm<T>(value: T, redactor: Redactor): T {
  const plain = (_: string, part: unknown) =>
    typeof part === "function" || typeof part === "bigint" || part instanceof RegExp ? String(part) : part;
  return JSON.parse(redactor.text(JSON.stringify(value, plain)));
}

/** The part of a setup that says how rollouts are judged. */
export function judgingSetup(goal: Goal | null | undefined, scorerName: string | undefined): Setup {
  return {
    goals: typeof goal === "object" ? goal : null,
    scorer: scorerName ?? (typeof goal === "function" ? "a function" : null),
  };
}

/** Scores from before and after a change would not measure the same thing. */
export function assertUnchanged(noun: string, id: string, before: Setup, now: Setup): void {
  for (const [name, value] of Object.entries(now)) {
    const change = `its ${name} was ${JSON.stringify(before[name])}, and is now ${JSON.stringify(value)}`;
    if (!isDeepStrictEqual(before[name], value)) throw cannotResume(noun, id, change);
  }
}

/** Two processes would each take the other's forks for ones that were cut off, and overwrite the other's results. */
export function takenError(noun: string, id: string, cause?: unknown): RewindError {
  const next = "Let it end. Any rollout that it lacks is taken up by the next resume.";
  return new RewindError("SESSION_EXISTS", `Another process is working on the ${noun} "${id}".`, { cause, next });
}

export function cannotResume(noun: string, id: string, why: string): RewindError {
  const next = `Give what it was started with, or start a new ${noun}.`;
  return new RewindError("BAD_INPUT", `Cannot resume the ${noun} "${id}": ${why}.`, { next });
}

/** A saved file never chooses code to run. */
export function savedGoals(noun: string, setup: Setup | undefined): Goals | null {
  const goals = unredacted(setup?.goals, "goals") as Goals | null;
  const next = `Give the goals again, with ${option("goalCommand")}.`;
  assertInput(commandsOf(goals).commands.length === 0, `A command is never taken from a saved ${noun}.`, next);
  const mayBeRegExp = [goals?.regex ?? []].flat().some((pattern) => /^\/.*\/[a-z]*$/s.test(String(pattern)));
  assertInput(
    !mayBeRegExp,
    `The goal of this ${noun} may have been a RegExp, which is saved as text.`,
    "Give it again.",
  );
  return goals;
}

/** A placeholder must not be sent, or looked for, in the place of what the user wrote. */
export function unredacted<T>(saved: T, what: string): T {
  const isWhole = placeholdersIn(JSON.stringify(saved) ?? "").length === 0;
  assertInput(isWhole, `A secret was redacted from the saved ${what}.`, "Give them again.");
  return saved;
}
