import { messageOf } from "../base/errors.js";
import { type Drift, DriftError } from "../engine/drift.js";
import { unusedSteps } from "../engine/expected-steps.js";
import { unusedDrift } from "../engine/track-player.js";
import type { Session } from "../session/session.js";
import type { RunOutcome, RunPlan } from "./runner.js";

/** `drift` is what to tell the user. A blocked run may have drifted too, most likely because it was blocked. */
export type Verdict =
  | { kind: "matched" | "interrupted" }
  | { kind: "forked"; step: number }
  | { kind: "drifted"; drift: Drift }
  | { kind: "blocked"; addresses: string[]; drift: Drift };

/** What a replay or a fork amounts to, whichever runner ran it. Nothing else looks for steps that were left unused. */
export function judgeRun({ mode }: Pick<RunPlan, "mode">, outcome: RunOutcome): Verdict {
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
  if (drift) return { kind: "drifted", drift };
  if (interrupted) return { kind: "interrupted" };
  if (forkedAt !== undefined) return { kind: "forked", step: forkedAt };

  const leftOver = unusedDrift(unused);
  if (!leftOver) return { kind: "matched" };
  // With no fork step chosen, the fork is wherever the agent first differs, and leaving a step out is a difference.
  if (mode.kind === "fork" && mode.settings.at === undefined) return { kind: "forked", step: leftOver.step };
  return { kind: "drifted", drift: { session, ...leftOver } };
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
