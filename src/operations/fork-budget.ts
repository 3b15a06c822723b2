/** A spending limit for one fork. */
import * as z from "zod";
import { assertInput } from "../base/assertions.js";
import { RewindError } from "../base/errors.js";
import { counted, dollars } from "../base/quantities.js";
import type { Allowance } from "../engine/fork/settings.js";
import { allowanceOf, expectedCostOf } from "../explore/allowance.js";
import type { Edits } from "../explore/edits.js";
import type { Session } from "../session/session.js";

const limits = z.strictObject({ maxTokens: z.int().positive(), maxUsd: z.number().positive() }).partial();
export const spendingInput = { budget: limits.optional() };
export type SpendingLimits = z.infer<typeof limits>;

/**
 * What the fork's live calls may cost. Refuses a fork whose recorded calls have no price to keep a limit by, or would
 * cost more than it. With no `step`, the fork is wherever the agent first differs, and may cost nothing.
 */
export async function allowanceWithin(
  { maxTokens: tokens, maxUsd: usd }: SpendingLimits = {},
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
