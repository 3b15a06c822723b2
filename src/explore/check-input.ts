/** Checks the budgets, settings and actions that a user gives to a search or a blame, before anything is paid for. */

import * as z from "zod";
import { assertInput } from "../base/assertions.js";
import { formatPath, type JsonPath } from "../base/json-difference.js";

const count = z.int().positive().optional();
const number = z.number().optional();
const text = z.string().optional();

const LIMITS = { maxRollouts: count, maxTokens: count, maxUsd: z.number().positive().optional(), concurrency: count };
const SEARCH_SETTINGS = z.object({
  budget: onlyFields({ ...LIMITS, maxDepth: count, stopScore: number }).optional(),
  seed: z.int().optional(),
  beamWidth: count,
  exploration: number,
});

export const MESSAGE_EDIT = z.object({ index: z.int(), block: z.int().min(0).optional(), text: z.string() });
/** `forkSettings` checks the other overrides, and their names. */
const OVERRIDES = z.object({
  system: text,
  model: text,
  appendUser: text,
  response: text,
  input: text,
  setMessage: z.union([MESSAGE_EDIT, z.array(MESSAGE_EDIT)], "expected { index, text }, or a list of them").optional(),
  transformRequest: z.function().optional(),
});
const ACTION = onlyFields({
  id: text,
  label: text,
  overrides: OVERRIDES.optional(),
  prior: z.number().positive().optional(),
  atStep: z.union([z.int().nonnegative(), z.literal("next")], 'expected a step number, or "next"').optional(),
  site: text,
})
  .refine(({ id, label }) => id ?? label, "it needs an id")
  .refine(({ atStep, site }) => atStep === undefined || site === undefined, "give only one of atStep and site");

const EXAMPLE = 'Write actions like this: [{ "id": "brief", "overrides": { "system": "Be brief." } }]';

export const checkBudget = checker("The budget", onlyFields(LIMITS));
export const checkSearchSettings = checker("The search", SEARCH_SETTINGS);
export const checkActionList = checker("The list of actions", z.array(ACTION), EXAMPLE);

/** An unknown field is an error, since a misspelled limit would otherwise be no limit. */
function onlyFields<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? `it has no "${issue.keys[0]}", only ${known}` : undefined),
  });
}

function checker(subject: string, schema: z.ZodType, next?: string) {
  return (value: unknown): void => {
    const [issue] = schema.safeParse(value).error?.issues ?? [];
    const place = issue?.path.length ? ` at ${formatPath(issue.path as JsonPath)}` : "";
    assertInput(!issue, `${subject} is not valid${place}: ${issue?.message}.`, next);
  };
}
