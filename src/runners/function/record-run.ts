import { currentScope, processScope } from "../../engine/scope.js";
import type { Facts } from "../../session/facts.js";
import { shareRules } from "../nested-rules.js";
import type { NewSessionOptions } from "../new-session.js";
import type { RunHost } from "../open-run.js";
import { recordSession } from "../run-session.js";
import type { RunPlan } from "../runner.js";
import type { TurnStart } from "../turns.js";
import { functionRunner, type Work } from "./function-runner.js";

export interface RecordedRun<Result> {
  id: string;
  /** The session's folder, or its `s3://` address. */
  path: string;
  result: Result;
}

/** Runs `work` live and saves a session, also when it throws. */
export async function recordRun(
  options: NewSessionOptions & TurnStart,
  work: Work,
  settings: Pick<RunPlan, "rules" | "ignoreHosts"> & Pick<RunHost, "apis" | "serializers" | "entropy">,
  facts?: Facts,
): Promise<RecordedRun<unknown>> {
  const { rules, ignoreHosts } = settings;
  // Under the command line the whole process is one run already, and a run of its own would go live in a replay.
  const outer = processScope() && (currentScope() ?? processScope());
  if (outer) {
    shareRules(rules, outer.run);
    return { id: outer.run.session, path: outer.run.location, result: await work(outer, options.input) };
  }
  const runner = functionRunner(work, settings, options);
  const { id, path, outcome } = await recordSession(runner, { ...options, rules, ignoreHosts }, facts);
  if (outcome.thrown) throw outcome.thrown.error;
  return { id, path, result: outcome.result };
}
