import { RewindError } from "../../base/errors.js";
import { withoutWire } from "../../providers/messages.js";
import type { Forked } from "../fork.js";
import type { Trace } from "../trace.js";
import { askJudge, type JudgeHost, judgeSessionId } from "./judge-call.js";
import type { Rollout } from "./scorer.js";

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
      if (!host) throw new RewindError("BAD_INPUT", "A test runs offline, so its scorer cannot ask a model.");
      const id = judgeSessionId(child.id, judgeSessionIds.length);
      judgeSessionIds.push(id);
      return askJudge(host, child, id, question);
    },
  };
}
