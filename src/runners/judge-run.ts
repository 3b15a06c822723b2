import { messageOf } from "../base/errors.js";
import { type Drift, DriftError } from "../engine/drift.js";
import { withCauses } from "../engine/drift-causes.js";
import { unusedSteps } from "../engine/expected-steps.js";
import { outputDrift } from "../engine/matching/output.js";
import { unusedDrift } from "../engine/track-player.js";
import type { Session } from "../session/session.js";
import { exitCodeOf, type RunOutcome, type RunPlan } from "./runner.js";

/**
 * `drift` is what to tell the user. A blocked run may have drifted too, most likely because it was blocked. `otherExit`
 * did all that was recorded and ended in another way, and `empty` had no step to be held to.
 */
export type Verdict =
  | { kind: "matched" | "interrupted" | "otherExit" | "empty" }
  | { kind: "forked"; step: number }
  | { kind: "drifted"; drift: Drift }
  | { kind: "blocked"; addresses: string[]; drift: Drift };

/** What a replay or a fork amounts to, whichever runner ran it. Nothing else looks for steps that were left unused. */
export function judgeRun(plan: Pick<RunPlan, "mode" | "ignore" | "ignoreOutput">, outcome: RunOutcome): Verdict {
  const { mode } = plan;
  const { drift, forkedAt, interrupted, blocked } = outcome;
  if (mode.kind === "record") return { kind: interrupted ? "interrupted" : "matched" };

  const session = mode.from.id;
  const served = new Set(outcome.served);
  const unused = outcome.tracks.flatMap((track) => unusedSteps(track, served)).sort((a, b) => a.step - b.step);
  const [address] = blocked;
  if (address !== undefined) {
    const step = forkedAt ?? unused[0]?.step ?? mode.from.steps.length;
    return { kind: "blocked", addresses: blocked, drift: drift ?? { session, reason: "blocked", step, address } };
  }
  const drifted = (found: Drift): Verdict => ({ kind: "drifted", drift: withCauses(found, outcome.differences) });
  if (drift) return drifted(drift);
  if (interrupted) return { kind: "interrupted" };
  if (forkedAt !== undefined) return { kind: "forked", step: forkedAt };
  if (mode.from.steps.length === 0) return { kind: "empty" };

  const printed = plan.ignoreOutput || outcome.byTurns ? undefined : outcome.printed;
  const leftOver = unusedDrift(unused) ?? (printed && outputDrift(mode.from, printed, plan.ignore));
  if (!leftOver) {
    const expected = expectedExitCode(mode.from, outcome);
    return { kind: expected === null || expected === exitCodeOf(outcome.exit) ? "matched" : "otherExit" };
  }
  // With no fork step chosen, the fork is wherever the agent first differs, and to leave out a step or a line is to differ.
  if (mode.kind === "fork" && mode.settings.at === undefined) return { kind: "forked", step: leftOver.step };
  return drifted({ session, ...leftOver });
}

/** A handler stands in for the recorded program, so it is held only to whether a turn threw. */
export function expectedExitCode({ facts }: Session, { byTurns }: RunOutcome): number | null {
  if (byTurns) return Number(facts.thrown !== undefined);
  return facts.exit ? exitCodeOf(facts.exit) : null;
}

/** The error for a face that throws. If the agent threw and so left steps unused, that is what the user must see. */
export function driftError(drift: Drift, session: Session, { thrown }: Pick<RunOutcome, "thrown"> = {}): DriftError {
  const error = new DriftError(drift);
  error.selector = session.location;
  if (thrown && drift.reason === "unused") {
    error.cause = thrown.error;
    error.message += ` It threw first: ${messageOf(thrown.error)}`;
  }
  return error;
}
