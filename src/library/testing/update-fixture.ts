import { RewindError } from "../../base/errors.js";
import type { ToolMissPolicy } from "../../engine/fork/settings.js";
import { forkSettings } from "../../explore/edits.js";
import { type Forked, type ForkRequest, forkIfItDiffers } from "../../explore/fork/fork.js";
import type { Fixture } from "../../operations/promote/fixture.js";
import { driftError } from "../../runners/judge-run.js";
import type { Runner, RunRequest } from "../../runners/runner.js";
import type { Session } from "../../session/session.js";
import { logUpdate } from "./update-log.js";
import { describeUpdate } from "./update-summary.js";

export function isCi(): boolean {
  return Boolean(process.env.CI) && process.env.CI !== "false";
}

export function isUpdating(): boolean {
  return process.env.REWIND_MODE === "update" && !isCi();
}

/** For a test that drifted. */
export function updateAdvice(): string | undefined {
  if (isUpdating()) return undefined;
  return `If the change is intended, refresh the recording${isCi() ? " on your own machine, with CI unset" : ""}: run this test with REWIND_MODE=update.`;
}

export function newCallError(call: string): RewindError {
  const next = "Set REWIND_TOOL_MISS=live to run it for real, or REWIND_TOOL_MISS=stub to let it go nowhere.";
  return new RewindError(
    "DRIFT",
    `The update stopped before ${call}, a call that the recording does not have. ${next}`,
  );
}

export interface UpdateOptions extends RunRequest, Pick<ForkRequest, "serializers"> {
  /** The rest of the test, for one that needs the whole session. It is given the one that would be kept. */
  check?(session: Session): Promise<void>;
}

/**
 * Runs the test from its recording and live from the first difference, and gives its result. The new session takes the
 * fixture's place only if there was a difference and the test passed.
 */
export function updateFixture(
  name: string,
  fixture: Fixture,
  before: Session,
  runner: Runner,
  { check, ...options }: UpdateOptions,
): Promise<unknown> {
  return fixture.remake(async (store, keep) => {
    const settings = forkSettings(
      undefined,
      {},
      { toolMiss: (process.env.REWIND_TOOL_MISS || undefined) as ToolMissPolicy | undefined },
    );
    const request = { ...options, store, id: fixture.id, plain: true, replacing: true, settings };
    let forked: Forked | undefined;
    let result: unknown;
    try {
      const { outcome: run, verdict, ...made } = await forkIfItDiffers(before, request, runner);
      forked = made.forked;
      result = run.result;
      if (verdict.kind === "blocked") throw driftError(verdict.drift, before);
      if (run.drift?.reason === "toolMiss") throw newCallError(run.drift.actual);
      if (run.thrown) throw run.thrown.error;
      if (forked?.stopped) throw new RewindError("PROVIDER_ERROR", forked.stopped.message);
      if (run.interrupted) throw new RewindError("CHECK_FAILED", "The run was interrupted.");
      await check?.(forked?.child ?? before);
    } catch (error) {
      logUpdate(forked ? await describeUpdate(name, "failed", forked.child, before) : { name, outcome: "failed" });
      throw error;
    }
    logUpdate(forked ? await describeUpdate(name, "updated", keep(), before) : { name, outcome: "unchanged" });
    return result;
  });
}
