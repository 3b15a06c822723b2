/** The turns of `--handler`, in whichever language the handler is. */
import { warnUser } from "../../base/tell-user.js";
import { processScope } from "../../engine/scope.js";
import type { Channel } from "../command/channel.js";
import { runTurns, type Work } from "../function/function-runner.js";
import type { OpenedRun } from "../open-run.js";
import { watchLifetime } from "./lifetime.js";
import { endProcessRun, type ProcessPlan, processHost } from "./process-run.js";

/** Calls `work` for each recorded turn. A turn lasts until the next begins, and the last until the process ends. */
export async function runHandlerTurns(
  plan: ProcessPlan,
  channel: Channel,
  work: Work,
  isPython = false,
): Promise<void> {
  if ("from" in plan.mode && plan.mode.from.facts.input === undefined)
    warnUser("the session holds no input, so the handler is called with none.");
  let current: OpenedRun | undefined;
  const endTurn = () => current && endProcessRun(current, channel);
  watchLifetime({ onEnd: endTurn });
  // Code outside the turns belongs to the process's own run, whose fork they share.
  const host = { ...processHost(plan, channel, false, isPython), fork: processScope()?.run.fork };
  const onTurn = (opened: OpenedRun) => {
    endTurn();
    current = opened;
  };
  await runTurns(plan, () => host, work, onTurn);
}
