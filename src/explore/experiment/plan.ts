/** What an experiment will do with each session, and what that should cost. Nothing here is paid for. */

import { hash } from "node:crypto";
import pLimit from "p-limit";
import { mergeRules, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { assertInput } from "../../base/assertions.js";
import { shellWords } from "../../base/command-line.js";
import { driftHeadline } from "../../engine/drift.js";
import { textOf } from "../../providers/messages.js";
import { dryRun } from "../../runners/resend/one-call.js";
import { replaySession } from "../../runners/run-session.js";
import type { Runner, SharedCommand } from "../../runners/runner.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { expectedCostOf } from "../allowance.js";
import { type Cost, FREE } from "../budget.js";
import { forkSettings } from "../edits.js";
import { firstChange } from "./first-change.js";
import type { ExperimentRequest, Subject } from "./request.js";
import { reasonOf } from "./runs.js";

const NO_INPUT =
  "The sessions begin with different questions, and this one holds no input that the agent could be given. Leave the agent out, and an edit is tried on its last call.";

export interface Planned extends Subject {
  /** For a change of code, both are null until the session has been run. */
  touched: boolean | null;
  step: number | null;
  /** Of one run, by the recorded calls. */
  expected: Cost;
  /** Why it cannot be run. */
  error?: string;
}

export interface Plan {
  sessions: Planned[];
  rules: RedactionRules;
  sharedCommand: SharedCommand;
  /** One session in which the edits had several places to begin, and the one that was taken. */
  guess?: { id: string; step: Step };
}

export async function planExperiment(change: ExperimentRequest): Promise<Plan> {
  const { subjects, edits, runner } = change;
  const sessions: Planned[] = [];
  const starts = new Map<Planned, Start>();
  let rules = mergeRules();
  let guess: Plan["guess"];
  for (const subject of subjects) {
    const planned: Planned = { ...subject, touched: null, step: null, expected: FREE };
    sessions.push(planned);
    try {
      const { session, request } = await subject.open();
      rules = mergeRules(rules, session.facts.rules, request.rules);
      refuseUnreplayable(session);
      assertInput(session.steps.length > 0, "It has no steps.");
      starts.set(planned, startOf(session, runner));
      const first = edits && firstChange(session, edits, change, runner.withoutAgent);
      // This throws for a call that cannot be sent on its own.
      if (first && runner.withoutAgent) dryRun(session, first.step, forkSettings(first.step, edits, {}), { env: {} });
      if (first?.hasOthers) guess ??= { id: session.id, step: first.step };
      const step = edits ? first?.step.step : 0;
      if (edits) Object.assign(planned, { touched: step !== undefined, step: step ?? null });
      if (step !== undefined) planned.expected = await expectedCostOf(session, step, edits ?? {}, runner.withoutAgent);
    } catch (error) {
      planned.error = reasonOf(error);
    }
  }

  const isMisplaced = (change.step ?? change.site) !== undefined && sessions.every(({ touched }) => touched === false);
  assertInput(
    !isMisplaced,
    `No session has a call at that ${change.site === undefined ? "step" : "site"} which the edits change.`,
  );

  const differ = (part: keyof Start) => new Set([...starts.values()].flatMap((start) => start[part] ?? [])).size > 1;
  if (differ("question")) for (const [planned, { question }] of starts) planned.error ??= question && NO_INPUT;
  return { sessions, rules, guess, sharedCommand: { sameScript: differ("script"), sameArguments: differ("args") } };
}

/** How a session was started. Where it holds no input that this agent can be given, only its first `question` is known. */
type Start = { script?: string; args?: string; question?: string };

function startOf({ facts, tracks, steps }: Session, { agent, withoutAgent }: Runner): Start {
  const { process, input, proxy } = facts;
  if (agent?.command && process && !(agent.proxy ?? proxy))
    return { script: process.entry, args: shellWords(process.args) };
  const wasFunction = input !== undefined || !(process || proxy || tracks.every(({ outsideRun }) => outsideRun));
  if (withoutAgent || (wasFunction && !agent?.command)) return {};
  const messages = steps.find(({ kind }) => kind === "model")?.modelRequest()?.messages ?? [];
  return { question: hash("sha256", String(messages.filter(({ role }) => role === "user").map(textOf))) };
}

/** Replays each session offline, to find which of them today's code makes differ, and from where. */
export async function findDifferences(
  { sessions, sharedCommand }: Plan,
  { runner, signal }: ExperimentRequest,
  concurrency: number,
) {
  await pLimit(concurrency).map(sessions, async (planned) => {
    if (planned.error !== undefined) return;
    try {
      signal?.throwIfAborted();
      const { session, request } = await planned.open();
      const { verdict } = await replaySession(runner, session, {
        ...request,
        runEffects: false,
        sharedCommand,
        signal,
      });
      if (verdict.kind === "blocked") throw new Error(driftHeadline(verdict.drift));
      assertInput(verdict.kind !== "interrupted", "It was interrupted.");
      planned.touched = verdict.kind !== "matched";
      planned.step = verdict.kind === "drifted" ? verdict.drift.step : null;
      planned.expected = planned.step === null ? FREE : await expectedCostOf(session, planned.step, {});
    } catch (error) {
      planned.error = reasonOf(error);
    }
  });
}
