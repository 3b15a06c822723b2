/** Fields that the inputs of several operations share. */
import * as z from "zod";
import { checkRules, mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import type { OperationContext } from "./operation.js";

const NOT_WHOLE = "it must be a whole number, from 0";

export const wholeNumber = z.int(NOT_WHOLE).min(0, NOT_WHOLE);
export const portNumber = z.int().min(0).max(65_535);

/** `session` is a selector: an id or its unique prefix, a trace id, `latest`, `latest-fork` or a path. */
export const sessionInput = z.object({ session: z.string() });

/** A step is chosen by its number, or by the name of the site that made it. */
export const stepInput = sessionInput.extend({ step: wholeNumber.optional(), site: z.string().optional() });

/** A server's turn, counted from 1. */
export const turnInput = { turn: z.int().min(1, "turns are counted from 1").optional() };

const spendingLimits = z.strictObject({ maxTokens: z.int().positive(), maxUsd: z.number().positive() }).partial();

/** What one fork may spend. */
export const spendingInput = { budget: spendingLimits.optional() };
export type SpendingLimits = z.infer<typeof spendingLimits>;

const names = z.array(z.string()).optional();
/** The fields by which a user adds redaction rules to an operation. */
export const redactionInput = z.object({ redact: names, redactKey: names, redactEnv: names, redactPreset: names });
type RedactionInput = z.infer<typeof redactionInput>;

/** Throws BAD_INPUT for a rule that cannot be used or stored. */
export function redactionRules({ redact, redactKey, redactEnv, redactPreset }: RedactionInput): RedactionRules {
  const presets = redactPreset?.flatMap((list) => list.toLowerCase().split(/\s*,\s*/));
  const rules = mergeRules({ patterns: redact, keys: redactKey, env: redactEnv, presets });
  checkRules(rules);
  return rules;
}

/** The rules for scanning a stored session. It warns of an unset variable, whose value would stay in the output. */
export function scanRules(input: RedactionInput, { env, onEvent }: OperationContext): RedactionRules {
  const rules = redactionRules(input);
  for (const name of rules.env.filter((name) => !env[name])) {
    onEvent({ type: "warning", message: `${name} is not set, so its value cannot be looked for.` });
  }
  return rules;
}
