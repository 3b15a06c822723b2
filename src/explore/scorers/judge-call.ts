import { mergeRules } from "../../../exporters/redaction/rules.js";
import type { Store } from "../../../exporters/stores/store.js";
import { ConfigurationError } from "../../base/errors.js";
import { inScope } from "../../engine/scope.js";
import { askClient } from "../../providers/sdk-clients.js";
import { capturedClient } from "../../runners/function/captured-client.js";
import { recordRun } from "../../runners/function/record-run.js";
import type { Session } from "../../session/session.js";
import type { JudgeQuestion } from "./scorer.js";

export interface JudgeHost {
  store: Store;
  /** Gives the SDK client for a question that brings none. */
  judgeClient?(): Promise<object | undefined>;
}

/** Asks a model, and records the call as the session `id`, under the session that it judges. */
export async function askJudge(host: JudgeHost, judged: Session, id: string, question: JudgeQuestion): Promise<string> {
  const given = question.client ?? (await host.judgeClient?.());
  if (!given) throw new ConfigurationError("The judge has no model to ask.", { next: "Pass it an SDK client." });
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
