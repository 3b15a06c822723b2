import path from "node:path";
import { RewindError } from "../../base/errors.js";
import { exitCodeOf } from "../../cli/agent-run/launch.js";
import { safeJson, safeLine } from "../../cli/terminal.js";
import { type Drift, DriftError } from "../../engine/drift.js";
import { missedGoals } from "../../explore/goals.js";
import { traceOf } from "../../explore/trace.js";
import { previewText } from "../../inspect/preview.js";
import type { CommandReplay } from "../../runners/command/replay-command.js";
import type { Session } from "../../session/session.js";
import { loadScorer } from "../load-scorer.js";
import type { PromotedTest } from "./promoted-test.js";

/** Throws unless the agent did all that was recorded, ended as the test says, and met its goals. */
export async function checkReplay(
  test: PromotedTest,
  root: string,
  session: Session,
  replay: CommandReplay,
): Promise<void> {
  const { drift, interrupted, blocked, exit, output } = replay;
  if (drift) throw Object.assign(new DriftError(drift), { selector: session.location });
  if (interrupted) throw failure("The run was interrupted.");
  if (blocked.length > 0) {
    throw failure(`The agent tried to reach ${blocked.join(", ")}, which replay blocks unless the host is allowed.`);
  }
  const { exitCode = 0, goals = {}, scorer, fromStep = 0 } = test;
  if (exitCodeOf(exit) !== exitCode) {
    throw failure(`The agent ended with exit code ${exitCodeOf(exit)}, and the test expects ${exitCode}.`);
  }

  // A refreshed run may be shorter than the promoted one, and its last answer still counts.
  const lastAnswer = session.steps.findLast(({ kind, within }) => kind === "model" && within === undefined);
  const trace = traceOf(session.steps.slice(Math.min(fromStep, lastAnswer?.step ?? fromStep)), output);
  const missed = await missedGoals(goals, trace);
  if (missed.length > 0) {
    throw failure(
      `The run missed its goal: ${missed.join(", ")}. Its last answer: ${safeJson(previewText(trace.text))}`,
    );
  }
  if (scorer === undefined) return;
  const { score } = await (await loadScorer(path.resolve(root, scorer)))(trace);
  if (score < 1) throw failure(`The run missed its goal: ${scorer} scored it ${score}, and 1 is needed.`);
}

/** Whether the agent differs at a request that a fork had edited. */
export function isAtEdit(drift: Drift | undefined, { steps }: Session): boolean {
  return drift?.reason === "mismatch" && steps[drift.step]?.payload?.originalBody !== undefined;
}

function failure(message: string): RewindError {
  return new RewindError("CHECK_FAILED", safeLine(message));
}
