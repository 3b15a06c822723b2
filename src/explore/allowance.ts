/** What a rollout is expected to cost before it starts, and what it needs to keep within its share of the budget. */

import { assertInput } from "../base/assertions.js";
import { RewindError } from "../base/errors.js";
import { counted, dollars } from "../base/quantities.js";
import type { Allowance, Rates } from "../engine/fork/settings.js";
import { priceOf } from "../inspect/cost.js";
import { vendorNamed } from "../providers/registry.js";
import { spanNameOf } from "../providers/vendor.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { addCosts, type BudgetLimits, type Cost, FREE, type Share } from "./budget.js";
import { ANSWER_EDITS, type Edits } from "./edits.js";

/** The parent's calls that a fork would make again, and a function that gives a call the edit's model and vendor. */
function callsAfter(parent: Session, from: number, edits: Edits, withoutAgent = false) {
  const first = from + Number(ANSWER_EDITS.some((name) => edits[name] !== undefined));
  const later = parent.steps.slice(first, withoutAgent ? from + 1 : undefined);
  // Calls inside a tool or a command are served with it.
  const isOwn = ({ within, track }: Step) =>
    within === undefined && !parent.tracks.find(({ id }) => id === track)?.facts.insideTool;
  const calls = later.filter((step) => step.kind === "model" && (step.step === from || isOwn(step)));
  const editedName = (calls[0] ?? parent.steps.findLast(({ kind }) => kind === "model"))?.name;
  const asAsked = (step: Step): Step => {
    if (step.name !== editedName && edits.scope !== "tail") return step;
    const vendor = vendorNamed(edits.provider);
    const renamed = edits.model === undefined ? {} : { name: edits.model, responseModel: undefined };
    return { ...step, ...renamed, vendor: vendor ? spanNameOf(vendor) : step.vendor };
  };
  return { calls, asAsked };
}

/** What those calls would cost now. */
export async function expectedCostOf(
  parent: Session,
  from: number,
  edits: Edits,
  withoutAgent?: boolean,
): Promise<Cost> {
  const { calls, asAsked } = callsAfter(parent, from, edits, withoutAgent);
  let expected = FREE;
  for (const step of calls.map(asAsked)) {
    const { inputTokens = 0 } = step.usage;
    const outputTokens = Math.min(step.usage.outputTokens ?? 0, edits.maxTokens ?? Number.POSITIVE_INFINITY);
    const costUsd = await priceOf(step, { ...step.usage, inputTokens, outputTokens }, Date.now());
    expected = addCosts(expected, { tokensSpent: inputTokens + outputTokens, costUsd });
  }
  return expected;
}

export async function allowanceOf(
  parent: Session,
  from: number,
  edits: Edits,
  { tokens, usd }: Share = {},
  withoutAgent?: boolean,
): Promise<Allowance | undefined> {
  if ((tokens ?? usd) === undefined) return undefined;
  const { calls, asAsked } = callsAfter(parent, from, edits, withoutAgent);
  const models = usd === undefined ? [] : parent.steps.filter(({ kind }) => kind === "model");
  const rates = await ratesOf([...models, ...models.map(asAsked)]);
  // Each process counts only its own calls. A server's turns are run again in one, whichever recorded them.
  const tracks = parent.tracks.filter(({ id, facts }) => facts.process && calls.some(({ track }) => track === id));
  const part = (whole?: number) => whole && whole / Math.max(1, tracks.length);
  return { tokens: part(tokens), usd: part(usd), rates, parallel: mostAtOnce(calls) };
}

/** By model, from its last call and at twice that call's size, since prices rise with it. "" has the highest of each. */
async function ratesOf(calls: Step[]): Promise<Record<string, Rates>> {
  const rates: Record<string, Rates> = {};
  for (const step of new Map(calls.map((call) => [call.name, call])).values()) {
    const { serviceTier, cacheWriteTokens, cacheWriteHourTokens } = step.usage;
    const count = Math.max(1000, 2 * (step.usage.inputTokens ?? 0));
    const price = (usage: Step["usage"]) =>
      priceOf(step, { serviceTier, inputTokens: count, outputTokens: 0, ...usage }, Date.now());
    const written = {
      cacheWriteTokens: cacheWriteTokens && count,
      cacheWriteHourTokens: cacheWriteHourTokens && count,
    };
    const [input, cached, both] = await Promise.all(
      [written, { cacheReadTokens: count }, { ...written, outputTokens: count }].map(price),
    );
    if (typeof input === "number" && typeof cached === "number" && typeof both === "number")
      rates[step.name] = { input: input / count, cached: cached / count, output: (both - input) / count };
  }
  const highest = (key: keyof Rates) => Math.max(0, ...Object.values(rates).map((one) => one[key]));
  return { ...rates, "": { input: highest("input"), cached: highest("cached"), output: highest("output") } };
}

function mostAtOnce(calls: Step[]): number {
  const underWayAt = ({ startMs: time }: Step) =>
    calls.filter(({ startMs, durationMs, leftOpen }) => startMs <= time && !leftOpen && time + 1 < startMs + durationMs)
      .length;
  return Math.max(1, ...calls.map(underWayAt));
}

/**
 * What one fork's live calls may cost. Refuses a fork whose recorded calls have no price to keep a limit by, or would
 * cost more than it. With no `step`, the fork is wherever the agent first differs, and may cost nothing.
 */
export async function allowanceWithin(
  { maxTokens: tokens, maxUsd: usd }: BudgetLimits = {},
  parent: Session,
  step?: number,
  edits: Edits = {},
  withoutAgent = false,
): Promise<Allowance | undefined> {
  if ((tokens ?? usd) === undefined) return undefined;
  const { tokensSpent, costUsd } = await expectedCostOf(parent, step ?? 0, edits, withoutAgent);
  const noPrice = "The price of this fork's model is not known, so a limit in dollars cannot be kept.";
  assertInput(usd === undefined || costUsd !== null, noPrice, "Limit the tokens instead.");
  if (step !== undefined && (tokensSpent > (tokens ?? Infinity) || (costUsd ?? 0) > (usd ?? Infinity))) {
    const cost = `${counted(tokensSpent, "token")}${costUsd ? ` (${dollars(costUsd)})` : ""}`;
    const message = `By the recorded calls, this fork costs about ${cost}, which is more than its budget.`;
    throw new RewindError("LIMIT_EXCEEDED", message, { next: "Fork at a later step, or with a larger budget." });
  }
  return allowanceOf(parent, step ?? 0, edits, { tokens, usd }, withoutAgent);
}
