import { isRunning } from "../base/processes.js";
import type { Session } from "../session/session.js";

/**
 * `stopped` is a fork that we ended. `unfinished` has no seal for a reason that cannot be told here: it may be running on
 * another machine, it may have been killed there, or recording may have failed.
 */
export type RunState = "finished" | "running" | "killed" | "stopped" | "unfinished" | "damaged";

/** It can change while the session does not, since a process that is killed writes nothing. */
export function runStateOf({ integrity, facts: { stopped, exit }, tracks }: Session): RunState {
  if (integrity.state === "altered") return "damaged";
  if (stopped !== undefined) return "stopped";
  if (integrity.state !== "unsealed") return "finished";
  if (exit) return exit.signal !== null || (exit.code ?? 0) > 128 ? "killed" : "unfinished";
  // An agent that is being recorded runs on when its launcher is killed.
  const writers = tracks.filter(({ ended }) => !ended).map(({ facts }) => isRunning(facts.writer));
  return writers.includes(true) ? "running" : writers.includes(false) ? "killed" : "unfinished";
}
