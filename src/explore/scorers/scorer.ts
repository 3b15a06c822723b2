import { mergeRules } from "../../../exporters/redaction/rules.js";
import type { Store } from "../../../exporters/stores/store.js";
import { assertConfig, assertInput } from "../../base/assertions.js";
import { inScope, type Scope } from "../../engine/scope.js";
import { type Message, withoutWire } from "../../providers/messages.js";
import { askClient } from "../../providers/sdk-clients.js";
import { capturedClient } from "../../runners/function/captured-client.js";
import { recordRun } from "../../runners/function/record-run.js";
import type { Session } from "../../session/session.js";
import type { Forked } from "../fork/fork.js";
import { type Goal, goalTest } from "../goals.js";
import type { Trace } from "../trace.js";

export interface JudgeQuestion {
  model: string;
  system: string;
  user: string;
  /** An OpenAI or Anthropic SDK client. Default: the search's. */
  client?: object;
}

/** What a scorer judges: the trace from the search's step on, and what it took. */
export interface Rollout<Result = unknown> extends Trace {
  result: Result;
  sessionId: string;
  /** The session that it was forked from. In an experiment that is the chosen session, for the recorded run too. */
  parentId: string | null;
  tags: Record<string, string>;
  /** In an experiment, the run that this one is compared with: the one with the change, or the one without. */
  other?: Rollout<Result>;
  /** The ids of the actions that were stacked. */
  actions: string[];
  /** The prompt of the last model call. */
  messages: Message[];
  tokensSpent: number;
  /** Live calls that reported no usage, so that `tokensSpent` lacks them. */
  uncountedCalls: number;
  costUsd: number | null;
  /** Asks a model, and gives its text. The call is saved as a session, and counts against the budget. */
  ask(question: JudgeQuestion): Promise<string>;
}

/** Higher is better, and 0 to 1 is best. */
export type Score = boolean | number | { score: number; reason?: string };
export type Scorer<Result = unknown> = (rollout: Rollout<Result>) => Score | Promise<Score>;

export async function scoreWith<Result>(scorer: Scorer<Result>, rollout: Rollout<Result>) {
  const given = await scorer(rollout);
  const { score, reason } = typeof given === "object" && given !== null ? given : { score: given, reason: undefined };
  const isValid = typeof score === "boolean" || Number.isFinite(score);
  assertInput(isValid, `A score is a number, a boolean or { score }, and this one is ${String(score)}.`);
  return { score: Number(score), reason: reason === undefined ? undefined : String(reason) };
}

/** A rollout that misses the goal gets 0. One that meets it gets its `score`, or 1. Undefined if neither is given. */
export function scorerFor(goal: Goal | null | undefined, score: Scorer | undefined): Scorer | undefined {
  if (!goal) return typeof score === "function" ? score : undefined;
  const test = goalTest(goal);
  return async (rollout) => (await test(rollout)) && (score ? score(rollout) : 1);
}

/** What every scorer is given, by `fork` and `promote` too. The sessions of its judge's calls are added to `judgeSessionIds`. */
export function rolloutOf(
  { child, tokensSpent, uncountedCalls, costUsd }: Pick<Forked, "child" | "tokensSpent" | "uncountedCalls" | "costUsd">,
  trace: Trace,
  host: JudgeHost | undefined,
  { actions, judgeSessionIds }: { actions: string[]; judgeSessionIds: string[] } = { actions: [], judgeSessionIds: [] },
): Rollout {
  const prompt = child.steps.findLast(({ kind, within }) => kind === "model" && within === undefined)?.modelRequest();
  return {
    ...trace,
    sessionId: child.id,
    parentId: child.facts.parent?.id ?? null,
    tags: child.facts.tags ?? {},
    actions: [...actions],
    messages: withoutWire(prompt?.messages ?? []),
    tokensSpent,
    uncountedCalls,
    costUsd,
    async ask(question) {
      assertInput(host, "A test runs offline, so its scorer cannot ask a model.");
      const id = judgeSessionId(child.id, judgeSessionIds.length);
      judgeSessionIds.push(id);
      return askJudge(host, child, id, question);
    },
  };
}

export interface JudgeHost {
  store: Store;
  /** Gives the SDK client for a question that brings none. */
  judgeClient?(): Promise<object | undefined>;
}

/** Asks a model, and records the call as the session `id`, under the session that it judges. */
export async function askJudge(host: JudgeHost, judged: Session, id: string, question: JudgeQuestion): Promise<string> {
  const given = question.client ?? (await host.judgeClient?.());
  assertConfig(given, "The judge has no model to ask.", "Pass it an SDK client.");
  const ask = (scope: Scope) => inScope({ ...scope, site: "judge" }, () => askClient(capturedClient(given), question));
  const settings = { apis: judged.apis, rules: mergeRules(judged.facts.rules) };
  const parent = { id: judged.id, step: judged.steps.length - 1 };
  const { result } = await recordRun({ store: host.store, id }, ask, settings, { parent });
  return String(result);
}

export function judgeSessionId(judgedId: string, index: number): string {
  return `${judgedId}-judge${index === 0 ? "" : index + 1}`;
}
