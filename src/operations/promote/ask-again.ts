/** A fix in the code, such as a new system prompt, also changes the calls before the one at which it was tried. */
import type { Store } from "../../../exporters/stores/store.js";
import { counted } from "../../base/quantities.js";
import type { Drift } from "../../engine/drift.js";
import { ownHosts } from "../../engine/fork/live-address.js";
import { forkSettings, type LiveOptions } from "../../explore/edits.js";
import { forkIfItDiffers } from "../../explore/fork/fork.js";
import { stoppedError } from "../../explore/fork/stopped.js";
import { describeSteps } from "../../inspect/row-id.js";
import { totalsOf } from "../../inspect/totals.js";
import type { Session } from "../../session/session.js";
import { isUpkeep } from "../../session/traits.js";
import { selectTurn } from "../../session/turns.js";
import { type PromotedTest, type TestPlace, testRequest, testRunner } from "./promoted-test.js";

/** Which model calls must be asked again after `drift`, and what that costs. Nothing if it is not at a model call. */
export async function callsToAskAgain(session: Session, drift: Drift, turn?: number): Promise<string | undefined> {
  if (drift.reason !== "mismatch" || session.steps[drift.step]?.kind !== "model") return undefined;
  const steps = turn === undefined ? session.steps : selectTurn(session, turn).track.steps;
  // Each later call is sent the earlier answers, which will be new.
  const calls = steps.filter(
    ({ kind, step, within }) => kind === "model" && step >= drift.step && within === undefined,
  );
  const { inputTokens, outputTokens, costUsd } = await totalsOf(calls);
  const price = costUsd === null ? "" : ` ($${costUsd.toPrecision(2)})`;
  const which = `${counted(calls.length, "model call")} (${describeSteps(calls.map(({ step }) => step))})`;
  return `With the code as it is now, ${which} must be asked again. That costs about ${counted(inputTokens + outputTokens, "token")}${price}, as when recorded.`;
}

/** Runs the agent live from its first difference, and gives that fork. It is saved in `store`, since it was paid for. */
export async function askAgain(
  session: Session,
  test: PromotedTest,
  place: TestPlace,
  { store, toolMiss, baseUrl, signal }: LiveOptions & { store: Store; signal?: AbortSignal },
): Promise<Session> {
  // What the fork was allowed to stub, it may stub again.
  const hasStubs = session.steps.some((step) => step.provenance === "stub" && !isUpkeep(step));
  const policy = { toolMiss: toolMiss ?? (hasStubs ? "stub" : "error"), baseUrl } as const;
  const settings = { ...forkSettings(undefined, {}, policy), trustedHosts: ownHosts(place.env) };
  const request = { ...testRequest(test), store, settings, signal };
  const { forked } = await forkIfItDiffers(session, request, testRunner(test, place));
  if (forked?.stopped) throw stoppedError(forked.stopped, forked.child.id);
  return forked?.child ?? session;
}
