import { warnUser } from "../../base/tell-user.js";
import { inScope, processScope, type Scope } from "../../engine/scope.js";
import type { Session } from "../../session/session.js";
import type { Channel } from "../command/channel.js";
import { inputOf, turnsOf } from "../turns.js";
import { watchLifetime } from "./lifetime.js";
import { type ProcessRun, readPlannedSession, startProcessRun } from "./process-run.js";

type Turn = (scope: Scope, input: unknown) => Promise<void>;

/** In a launched process: runs each of the session's turns as a track of its own, one after the other. */
export async function runTurns(channel: Channel, prepare: (session: Session) => Promise<Turn>): Promise<void> {
  const plan = channel.readPlan();
  if (!plan.replay) return;
  const session = readPlannedSession(plan.replay);
  const turn = await prepare(session);
  if (session.facts.input === undefined) warnUser("the session holds no input, so the handler is called with none.");

  let current: ProcessRun | undefined;
  watchLifetime({ onEnd: () => current?.end() });
  // One fork for all turns, so that an edit made in one holds in the next.
  const fork = processScope()?.run.fork;
  for (const track of turnsOf(session)) {
    current = startProcessRun(plan, channel, { session, track, fork });
    const scope = { run: current.run };
    await inScope(scope, () => turn(scope, inputOf(track, [])));
    current.end();
    current = undefined;
  }
}
