/** Finds all that a saved blame has paid for. After a kill, the store holds rollouts that the file does not. */
import type { Store } from "../../../exporters/stores/store.js";
import type { Session } from "../../session/session.js";
import { addCosts, FREE } from "../budget.js";
import { wasLimitedByBudget } from "../fork/stopped.js";
import { commandsOf } from "../goals.js";
import { childId } from "../resuming.js";
import { costWithJudges, openChild, type RolloutContext, type RolloutHost } from "../rollouts.js";
import type { BlameFile, BlameRollout } from "./blame-file.js";
import { CUT_OFF, judgeRollout, replayed } from "./rollout.js";

/** The numbers of a blame's children in the store, in order. */
export async function childNumbers(store: Store, blameId: string): Promise<number[]> {
  const numberOf = (id: string) => Number(id.slice(blameId.length + 1));
  const children = (await store.list()).filter((id) => id === childId(blameId, numberOf(id)));
  return children.map(numberOf).sort((a, b) => a - b);
}

/** Every rollout so far, with its cost, and the number of the next child. No fork is run. */
export async function restore(saved: BlameFile, context: Omit<RolloutContext, "step">) {
  const { host, signal } = context;
  const costOf = (child: Session) => costWithJudges(host, child);
  const rollouts: BlameRollout[] = [];
  for (const rollout of saved.rollouts) {
    // Earlier releases saved only the total cost.
    const child =
      rollout.cost || rollout.sessionId === null ? undefined : await openChild(host.request, rollout.sessionId);
    rollouts.push(child ? { ...rollout, cost: addCosts(FREE, await costOf(child)) } : rollout);
  }

  const numbers = await childNumbers(host.request.store, saved.id);
  for (const sessionId of numbers.map((number) => childId(saved.id, number))) {
    if (rollouts.some((rollout) => rollout.sessionId === sessionId)) continue;
    const child = await openChild(host.request, sessionId);
    const step = child?.facts.parent?.step;
    if (!child || step === undefined || !saved.candidates.includes(step)) continue;
    const { judgeSessionIds, ...cost } = await costOf(child);
    const forked = canBeJudged(child, host) ? await replayed(child, step, host) : undefined;
    // The next resume will find it again.
    if (signal?.aborted) break;
    if (forked) rollouts.push(await judgeRollout({ ...context, step }, forked, judgeSessionIds));
    else rollouts.push({ step, ...CUT_OFF, sessionId, cost });
  }
  return { rollouts, started: Math.max(saved.started ?? 0, (numbers.at(-1) ?? -1) + 1) };
}

/** A goal's command needs the fork's own workspace, which is gone. */
function canBeJudged({ facts, steps }: Session, { request }: RolloutHost): boolean {
  if (commandsOf(request.goal).commands.length > 0 || facts.stopped) return false;
  if (facts.exit) return true;
  // An agent may outlive the blame that started it. Nobody then noted whether the provider or the budget had stopped it.
  const live = steps.filter(({ provenance }) => provenance !== "recorded");
  const isAnswered = live.every(({ outcome, failure }) => outcome !== "unfinished" && failure === undefined);
  return live.length > 0 && isAnswered && !live.some(wasLimitedByBudget);
}
