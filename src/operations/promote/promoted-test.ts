/** What a promoted test's file says, and how it is run and checked: once by `promote`, and then by the test itself. */

import path from "node:path";
import { assertConfig } from "../../base/assertions.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { safeJson, safeText } from "../../base/safe-text.js";
import type { Drift } from "../../engine/drift.js";
import type { IgnoreRules } from "../../engine/matching/ignore.js";
import { withWorkspace } from "../../explore/goal-command.js";
import { type Goals, missedGoals } from "../../explore/goals.js";
import { rolloutOf, scoreWith } from "../../explore/scorers/scorer.js";
import { type Trace, traceOf } from "../../explore/trace.js";
import { previewText } from "../../inspect/preview.js";
import { driftError } from "../../runners/judge-run.js";
import type { Replayed } from "../../runners/run-session.js";
import { type EffectOptions, effectOptions, exitCodeOf, type Runner, type RunRequest } from "../../runners/runner.js";
import type { Session } from "../../session/session.js";
import { selectTurn } from "../../session/turns.js";
import { agentRunner } from "../agent.js";
import { loadScorer } from "../load-scorer.js";

/** Only this chooses what runs: a command stored in the session never does. */
export interface PromotedTest extends EffectOptions {
  /** The session's folder, from the test file's. */
  session: string;
  /** Where the agent runs, from the test file's folder. The paths below start there. */
  cwd: string;
  command?: string[];
  /** `MODULE#EXPORT`, in place of `command`. */
  handler?: string;
  proxy?: boolean;
  ignore?: IgnoreRules;
  allowHosts?: string[];
  ignoreHosts?: string[];
  /** The one turn to run, counted from 1. Default: all. */
  turn?: number;
  goals?: Goals;
  /** A module that must score the run 1. */
  scorer?: string;
  /** The first step that the goals and the scorer judge. Default: 0. */
  fromStep?: number;
  /** Default: 0. */
  exitCode?: number;
}

/** Set for a goal's command. One such as `npm test` may start the promoted test that started it. */
export const IN_GOAL_VARIABLE = "REWIND_IN_GOAL";

export interface TestPlace {
  /** The real path of the test's `cwd`. */
  root: string;
  env: NodeJS.ProcessEnv;
  /** The Python that runs the test. A command's `python` stands for it, as its `node` does for our own Node. */
  python?: string;
  /** Given for a session that has met its goal's command before. It is told when the command cannot be run here. */
  onSkip?(message: string): void;
}

export function testRunner(test: PromotedTest, { root, env, python }: TestPlace): Runner {
  const { proxy = false } = test;
  const handler = test.handler && path.resolve(root, test.handler);
  const programs = new Map(Object.entries({ node: process.execPath, python, python3: python }));
  const command = test.command?.map((word, index) => (index === 0 && programs.get(word)) || word);
  assertConfig(handler || command?.length, "A promoted test needs a command or a handler.");
  return agentRunner(
    { command, handler, proxy },
    { env: withoutMode(env), cwd: root, stdin: "ignore", stdout: "capture" },
    python,
  );
}

/** The mode is the test's. A program that inherited it would go on to update recordings of its own. */
function withoutMode({ REWIND_MODE: _, ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return env;
}

/** How the test's session is replayed, and updated. An edited request must come from the agent itself. */
export function testRequest(test: PromotedTest): RunRequest {
  const { ignore, allowHosts, ignoreHosts, turn } = test;
  return { ignore, allowHosts, ignoreHosts, turn, ...effectOptions(test), sentOnly: true };
}

/** Throws unless the agent did all that was recorded, ended as the test says, and met its goals. */
export async function checkReplay(
  test: PromotedTest,
  { root, env, onSkip }: TestPlace,
  session: Session,
  replayed: Replayed,
) {
  const { outcome, verdict } = replayed;
  if (verdict.kind === "drifted") throw driftError(verdict.drift, session);
  const blocked = outcome.blocked.join(", ");
  expect(!blocked, `The agent tried to reach ${blocked}, which replay blocks unless the host is allowed.`);
  expect(verdict.kind !== "interrupted", "The run was interrupted.");
  expect(verdict.kind !== "empty", "The session has no steps, so a replay of it shows nothing.");
  const { exitCode = 0, goals = {}, fromStep = 0 } = test;
  const actual = exitCodeOf(outcome.exit);
  expect(actual === exitCode, `The agent ended with exit code ${actual}, and the test expects ${exitCode}.`);

  // A refreshed run may be shorter than the promoted one, and its last answer still counts.
  const { steps } = test.turn === undefined ? session : selectTurn(session, test.turn).track;
  const lastAnswer = steps.findLast(({ kind, within }) => kind === "model" && within === undefined);
  const first = test.turn === undefined ? Math.min(fromStep, lastAnswer?.step ?? fromStep) : 0;
  const trace = traceOf(steps.slice(first), outcome.result);
  const place = { project: root, env: { ...withoutMode(env), [IN_GOAL_VARIABLE]: "1" } };
  await withWorkspace(session, place, async ({ runCommand }) => {
    // A shallow clone lacks the commit that the run began at. The files would be the very ones that passed before.
    const problem = onSkip && goals.command && (await runCommand("exit 0").then(() => undefined, messageOf));
    if (problem) onSkip(`${problem} It passed when the session was kept, and is not checked again.`);
    const checked = problem ? { ...goals, command: undefined } : goals;
    await checkGoals({ ...test, goals: checked }, root, session, { ...trace, runCommand });
  });
}

async function checkGoals({ goals = {}, scorer }: PromotedTest, root: string, session: Session, trace: Trace) {
  const missed = await missedGoals(goals, trace);
  const answer = safeJson(previewText(trace.text));
  expect(missed.length === 0, `The run missed its goal: ${missed.join(", ")}\nIts last answer: ${answer}`);
  if (scorer === undefined) return;
  const rollout = rolloutOf({ child: session, tokensSpent: 0, uncountedCalls: 0, costUsd: 0 }, trace, undefined);
  const { score } = await scoreWith(await loadScorer(path.resolve(root, scorer)), rollout);
  expect(score >= 1, `The run missed its goal: ${scorer} scored it ${score}, and 1 is needed.`);
}

/** Whether the agent differs at a request that a fork had edited. */
export function isAtEdit(drift: Drift | undefined, { steps }: Session): boolean {
  return drift?.reason === "mismatch" && steps[drift.step]?.payload?.originalBody !== undefined;
}

function expect(holds: boolean, message: string): void {
  if (!holds) throw new RewindError("CHECK_FAILED", safeText(message));
}
