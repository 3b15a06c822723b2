/** What is checked and counted before a saved experiment goes on. */

import { assertInput } from "../../base/assertions.js";
import { groupBy } from "../../base/groups.js";
import { replaySession } from "../../runners/run-session.js";
import { addCosts, type Budget, costOfSteps, FREE } from "../budget.js";
import { assertUnchanged, cannotResume, type Setup, stateOf } from "../resuming.js";
import { type ExperimentFile, isJudged } from "./experiment-file.js";
import type { Plan } from "./plan.js";
import type { ExperimentRequest } from "./request.js";
import type { StoredTries } from "./stored-tries.js";
import { type Entry, isJudgeName, trialName } from "./trials.js";

interface Resuming extends Pick<ExperimentRequest, "edits" | "repeat" | "runner">, Pick<Plan, "sharedCommand"> {
  entries: Entry[];
  tries: StoredTries;
}

export async function assertResumable(saved: ExperimentFile, setup: Setup, now: Resuming): Promise<void> {
  // Two processes would each take the other's forks for ones that were cut off, and pay for them again.
  const running = `The experiment "${saved.id}" is still running, as process ${saved.runningIn?.pid}.`;
  assertInput(stateOf(saved) !== "running", running, "Stop that first.");
  // A run that met no new tool is the same under every policy, so one that stopped there may be given another.
  const toolMiss = saved.setup.toolMiss === "error" ? setup.toolMiss : saved.setup.toolMiss;
  const before = { ...saved.setup, toolMiss, repeat: saved.repeat };
  assertUnchanged("experiment", saved.id, before, { ...setup, repeat: now.repeat });
  if (!now.edits) await assertSameCode(saved.id, now);
}

/** The change is the code, so one run that has been judged must still replay. */
async function assertSameCode(id: string, { entries, tries, runner, sharedCommand }: Resuming): Promise<void> {
  const judged = entries.flatMap(({ planned, state }) =>
    state.trials.filter(isJudged).flatMap(({ after }) => (after.failure ? [] : { planned, ...after })),
  );
  const run = judged.find(({ planned, sessionId }) => sessionId !== planned.id) ?? judged[0];
  if (!run || run.planned.error !== undefined) return;
  const { session, request } = await run.planned.open();
  const [made] = run.sessionId === session.id ? [session] : await tries.open([run.sessionId]);
  if (made?.integrity.state !== "intact") return;
  const { verdict } = await replaySession(runner, made, {
    ...request,
    sharedCommand,
    ignoreOutput: true,
    runEffects: false,
  });
  if (verdict.kind === "drifted")
    throw cannotResume("experiment", id, `the code has changed since, and "${made.id}" no longer replays`);
}

/** Charges the budget with all that is stored. A trial that is to be tried again is counted as a rollout then. */
export async function countEarlierTries(
  id: string,
  entries: Entry[],
  tries: StoredTries,
  budget: Budget,
): Promise<void> {
  const judged = new Set(
    entries.flatMap((entry) =>
      entry.state.trials.flatMap((one, at) => (isJudged(one) ? trialName(id, entry, at) : [])),
    ),
  );
  const trialOf = (name: string) => name.replace(/-(control|judge-.*)$/, "");
  for (const [trial, names] of groupBy(tries.names, trialOf)) {
    let cost = FREE;
    for (const name of names) {
      for (const { steps, facts } of await tries.read(name)) {
        const own = await costOfSteps(steps);
        if (facts.exit && !own.callsWithoutUsage) cost = addCosts(cost, own);
        else budget.count(own, { isCutOff: true, rollouts: 0 });
      }
    }
    budget.count(cost, { rollouts: judged.has(trial) ? names.filter((name) => !isJudgeName(name)).length : 0 });
  }
}
