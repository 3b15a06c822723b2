/** What `doctor` says about a session: what it holds, what can be replayed, and what to run next. */

import { NO_RULES } from "../../exporters/redaction/rules.js";
import { type Advice, agentOf, commandFor } from "../base/advice.js";
import { addTo, groupBy } from "../base/groups.js";
import { outputWarnings } from "../session/output.js";
import { problemMessages, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { hasError, placeholdersOfSpan } from "../session/step-content.js";
import { isModelCall, type StepKind } from "../session/step-kinds.js";
import { modelCalls } from "./findings/model-calls.js";
import { toolUses } from "./findings/tool-uses.js";
import { isGroup } from "./groups.js";
import { previewText } from "./preview.js";
import type { NamedRow, RowId } from "./row-id.js";
import { describeSteps } from "./row-id.js";
import { rowIdOf, runTree } from "./run-tree.js";
import { summarize } from "./summary.js";
import { verifySession } from "./verification.js";

export type Diagnosis = Awaited<ReturnType<typeof diagnose>>;
export type RebuiltStepReport = Diagnosis["rebuilt"][number];

/** `selector` is how the user names this session, for the commands in `next`. */
export async function diagnose(session: Session, selector = session.id) {
  const { steps, facts, integrity } = session;
  const errors = errorsOf(session);
  const counts: Partial<Record<StepKind, number>> = {};
  for (const { kind } of steps) counts[kind] = (counts[kind] ?? 0) + 1;
  const byApi = groupBy(steps.filter(isModelCall), ({ vendor, payload }) => `${vendor} ${payload?.http?.api}`);
  const tools = steps.filter(({ kind }) => kind === "tool");
  const byTool = groupBy(tools, ({ name }) => name);
  const uncaptured = toolUses(session).filter(
    ({ step, result }) => step.kind === "model" && step.within === undefined && result !== undefined,
  );
  return {
    ...(await summarize(session)),
    readable: integrity.state !== "altered",
    verification: verifySession(session),
    providers: [...byApi.values()].map((calls) => ({
      provider: calls[0]?.vendor ?? "unknown",
      api: calls[0]?.payload?.http?.api ?? null,
      models: [...new Set(calls.map(({ name }) => name))],
      calls: calls.length,
    })),
    tools: [...byTool].map(([name, calls]) => ({ name, calls: calls.length, errors: calls.filter(hasError).length })),
    /** The tools that the model got a result from, and that are no steps. Their code runs again on replay. */
    uncapturedTools: [...new Set(uncaptured.map(({ name }) => name))],
    /** How many steps were made inside tools. Replay serves the tool, and does not make them again. */
    insideTools: steps.filter(({ within }) => within !== undefined).length,
    counts,
    errors,
    reasons: problemMessages(session),
    rebuilt: reportRebuiltSteps(steps),
    warnings: warningsOf(session),
    redacted: redactionsOf(session),
    rules: facts.rules ?? NO_RULES,
    next: adviceFor(session, selector, errors[0]?.id).map(commandFor),
  };
}

/** What `totals.errors` counts, in the order of the timeline. */
export function errorsOf(session: Session): (NamedRow & { error: string })[] {
  return runTree(session).nodes.flatMap(({ item }) => {
    if (isGroup(item) ? !item.hasOwnError : !hasError(item)) return [];
    const error = isGroup(item) ? item.failure?.text : (item.failure ?? item.outcome);
    return { id: rowIdOf(item), kind: item.kind, name: item.name, error: previewText(error ?? "") };
  });
}

export function warningsOf({ facts, steps, tracks }: Session): string[] {
  const warnings = [...(facts.warnings ?? []), ...outputWarnings(tracks)].filter((text) => !facts.gaps?.includes(text));
  const partial = steps.filter(({ outcome }) => outcome !== "complete" && outcome !== "error");
  if (partial.length > 0) {
    const which = describeSteps(partial.map(({ step }) => step));
    warnings.push(`Only part of the response is stored for ${which}: the agent stopped reading, aborted or ended.`);
  }
  return warnings;
}

/** Each placeholder's name, and the steps that hold it. */
function redactionsOf(session: Session): { name: string; steps: number[] }[] {
  const { spans, steps } = session;
  const stepOfSpan = new Map(steps.map((step) => [step.span, step]));
  const found = new Map<string, (Step | undefined)[]>();
  for (const span of spans) {
    const step = stepOfSpan.get(span);
    const { own, carried } = placeholdersOfSpan(span, step && modelCalls(session).get(step)?.placeholders);
    for (const name of own) addTo(found, name, step);
    for (const name of carried) addTo(found, name, undefined);
  }
  const numbers = (holders: (Step | undefined)[]) => holders.flatMap((step) => step?.step ?? []).sort((a, b) => a - b);
  return [...found].map(([name, holders]) => ({ name, steps: numbers(holders) }));
}

function adviceFor({ steps, facts, fidelity, integrity }: Session, session: string, failed?: RowId): Advice[] {
  const agent = agentOf(facts);
  // A server's turns are recorded by the server.
  const recordAgain = agent.command ? [{ operation: "record", input: agent }] : [];
  if (integrity.state === "altered") return [{ operation: "verify", input: { session } }, ...recordAgain];
  const showFailed = failed === undefined ? [] : [{ operation: "show", input: { session, step: failed } }];
  if (steps.length === 0) return [...showFailed, ...recordAgain];
  const replay = { operation: "replay", input: { session, ...agent } };
  return [
    { operation: "inspect", input: { session } },
    ...showFailed,
    (fidelity === "incomplete" && recordAgain[0]) || replay,
  ];
}

/** What replay can do with each step that was rebuilt from third-party spans. */
function reportRebuiltSteps(steps: readonly Step[]) {
  return steps.flatMap(({ step, kind, name, problem, rebuilt }) => {
    if (!rebuilt) return [];
    const { convention, kept, tool, repaired = null, caveat = null } = rebuilt;
    const lacksResult = tool && !tool.hasResult && tool.error === undefined;
    const reason = problem ?? (lacksResult ? "its span holds no result" : null);
    const prompt = { messages: kept.input, "system prompt": kept.system, "tool definitions": kept.tools };
    const parts = Object.entries(tool ? { arguments: kept.input } : prompt);
    // The spans did not keep these, so a change to them is not seen as drift.
    const unchecked = parts.flatMap(([what, isKept]) => (isKept ? [] : [what]));
    return [{ step, kind, name, convention, servable: reason === null, problem: reason, repaired, caveat, unchecked }];
  });
}
