/** What `doctor` says about a session: what it holds, what can be replayed, and what to run next. */

import { NO_RULES, type RedactionRules } from "../../exporters/redaction/rules.js";
import { type Advice, commandFor } from "../base/advice.js";
import { groupBy } from "../base/groups.js";
import { placeholdersOfSpan } from "../session/placeholders.js";
import { RequestSummaries } from "../session/request-summaries.js";
import { problemMessages, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { hasError } from "../session/step-content.js";
import { isModelCall, type StepKind } from "../session/step-kinds.js";
import { type SessionSummary, summarize } from "./summary.js";
import { type Verification, verifySession } from "./verification.js";

export interface Diagnosis extends SessionSummary {
  /** False when damage hides some of it. */
  readable: boolean;
  verification: Verification;
  providers: { provider: string; api: string | null; models: string[]; calls: number }[];
  tools: { name: string; calls: number; errors: number }[];
  /** How many steps were made inside tools. Replay serves the tool, and does not make them again. */
  insideTools: number;
  counts: Partial<Record<StepKind, number>>;
  /** Why the fidelity is not `exact`. */
  reasons: string[];
  /** One entry for each step that was read from third-party spans. */
  rebuilt: RebuiltStepReport[];
  warnings: string[];
  /** Each placeholder's name, and the steps that hold it. */
  redacted: { name: string; steps: number[] }[];
  rules: RedactionRules;
  /** Commands to run next. */
  next: string[];
}

const NO_STEPS =
  "The session has no steps: the agent made no call that was captured. It may have ended before its first call, " +
  "or made its calls outside Node.js.";

/** `selector` is how the user names this session, for the commands in `next`. */
export async function diagnose(session: Session, selector = session.id): Promise<Diagnosis> {
  const counts: Diagnosis["counts"] = {};
  for (const { kind } of session.steps) counts[kind] = (counts[kind] ?? 0) + 1;
  return {
    ...(await summarize(session)),
    readable: session.integrity.state !== "altered",
    verification: verifySession(session),
    providers: providersOf(session.steps),
    tools: toolsOf(session.steps),
    insideTools: session.steps.filter(({ within }) => within !== undefined).length,
    counts,
    reasons: problemMessages(session),
    rebuilt: reportRebuiltSteps(session.steps),
    warnings: warningsOf(session),
    redacted: redactionsOf(session),
    rules: session.facts.rules ?? NO_RULES,
    next: adviceFor(session, selector).map(commandFor),
  };
}

function providersOf(steps: Step[]): Diagnosis["providers"] {
  const groups = groupBy(steps.filter(isModelCall), ({ vendor, payload }) => `${vendor} ${payload?.http?.api}`);
  return [...groups.values()].map((calls) => ({
    provider: calls[0]?.vendor ?? "unknown",
    api: calls[0]?.payload?.http?.api ?? null,
    models: [...new Set(calls.map(({ name }) => name))],
    calls: calls.length,
  }));
}

function toolsOf(steps: Step[]): Diagnosis["tools"] {
  const tools = steps.filter(({ kind }) => kind === "tool");
  const groups = groupBy(tools, ({ name }) => name);
  return [...groups].map(([name, calls]) => ({ name, calls: calls.length, errors: calls.filter(hasError).length }));
}

function warningsOf({ facts, steps, tracks, spans, integrity }: Session): string[] {
  const warnings = [...(facts.warnings ?? [])];
  const isThirdParty = tracks.length === 0 && spans.length > 0;
  if (steps.length === 0 && !isThirdParty && integrity.state !== "altered") warnings.push(NO_STEPS);
  const partial = steps.filter(({ outcome }) => outcome !== "complete" && outcome !== "error");
  if (partial.length > 0) {
    const which = describeSteps(partial.map(({ step }) => step));
    warnings.push(`Only part of the response is stored for ${which}: the agent stopped reading, aborted or ended.`);
  }
  return warnings;
}

/** As in `steps 0, 2, 3`, cut short when there are many. */
export function describeSteps(numbers: number[], limit = 8): string {
  const more = numbers.length > limit ? ` and ${numbers.length - limit} more` : "";
  return `${numbers.length === 1 ? "step" : "steps"} ${numbers.slice(0, limit).join(", ")}${more}`;
}

function redactionsOf({ spans, steps }: Session): Diagnosis["redacted"] {
  const stepOfSpan = new Map(steps.map((step) => [step.span, step]));
  const summaries = new RequestSummaries();
  const found = new Map<string, number[]>();
  for (const span of spans) {
    const step = stepOfSpan.get(span);
    for (const name of placeholdersOfSpan(span, step && summaries.of(step)?.placeholders)) {
      const holders = found.get(name) ?? [];
      found.set(name, holders);
      if (step) holders.push(step.step);
    }
  }
  return [...found].map(([name, holders]) => ({ name, steps: holders.sort((a, b) => a - b) }));
}

function adviceFor({ steps, facts, fidelity, integrity }: Session, session: string): Advice[] {
  const command = facts.command?.length ? facts.command : ["node", "agent.js"];
  const recordAgain = { operation: "record", input: { command } };
  if (integrity.state === "altered") return [{ operation: "verify", input: { session } }, recordAgain];
  if (steps.length === 0) return [recordAgain];
  const failed = steps.find(hasError);
  return [
    { operation: "inspect", input: { session } },
    ...(failed ? [{ operation: "show", input: { session, step: failed.step } }] : []),
    fidelity === "incomplete" ? recordAgain : { operation: "replay", input: { session, command } },
  ];
}

/** What replay can do with one step that was rebuilt from spans. */
export interface RebuiltStepReport {
  step: number;
  kind: StepKind;
  name: string;
  convention: string;
  servable: boolean;
  /** Why it cannot be served, and the setting that would fix that. */
  problem: string | null;
  repaired: string | null;
  caveat: string | null;
  /** What the spans did not keep, so that a change to it is not seen as drift. */
  unchecked: string[];
}

export function reportRebuiltSteps(steps: readonly Step[]): RebuiltStepReport[] {
  return steps.flatMap(({ step, kind, name, problem, rebuilt }) => {
    if (!rebuilt) return [];
    const { convention, kept, tool, repaired = null, caveat = null } = rebuilt;
    const lacksResult = tool && !tool.hasResult && tool.error === undefined;
    const reason = problem ?? (lacksResult ? "its span holds no result" : null);
    const known = tool
      ? { arguments: kept.input }
      : { messages: kept.input, "system prompt": kept.system, "tool definitions": kept.tools };
    const unchecked = Object.entries(known).flatMap(([what, isKept]) => (isKept ? [] : [what]));
    return [{ step, kind, name, convention, servable: reason === null, problem: reason, repaired, caveat, unchecked }];
  });
}
