import { mergeRules } from "../../../exporters/redaction/rules.js";
import type { Store } from "../../../exporters/stores/store.js";
import { inScope } from "../../engine/scope.js";
import { withoutWire } from "../../providers/messages.js";
import { askClient } from "../../providers/sdk-clients.js";
import { capturedClient } from "../../runners/function/captured-client.js";
import { recordRun } from "../../runners/function/record-run.js";
import type { Session } from "../../session/session.js";
import { assertConfig, assertInput } from "../assertions.js";
import type { Forked } from "../fork.js";
import type { Trace } from "../trace.js";
import type { JudgeQuestion, Rollout } from "./scorer.js";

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
async function askJudge(host: JudgeHost, judged: Session, id: string, question: JudgeQuestion): Promise<string> {
  const given = question.client ?? (await host.judgeClient?.());
  assertConfig(given, "The judge has no model to ask.", "Pass it an SDK client.");
  const { result } = await recordRun(
    { store: host.store, id },
    (scope) => inScope({ ...scope, site: "judge" }, () => askClient(capturedClient(given), question)),
    { apis: judged.apis, rules: mergeRules(judged.facts.rules) },
    { parent: { id: judged.id, step: judged.steps.length - 1 } },
  );
  return String(result);
}

export function judgeSessionId(judgedId: string, index: number): string {
  return `${judgedId}-judge${index === 0 ? "" : index + 1}`;
}
