/**
 * Every input field that a tool may have. A text describes the operation's own schema. A schema takes its place, where
 * that allows more than a client may ask for, or is not JSON.
 */
import * as z from "zod";
import { SCOPES } from "../operations/rerun.js";
import type { ServerSettings } from "./settings.js";

/** Other settings can have the provider call an address, as a hosted tool does, or multiply what a call costs. */
// biome-ignore format: one list
const SETTINGS = [
  "temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty", "reasoning_effort",
  "verbosity", "thinking", "tool_choice", "parallel_tool_calls",
];
const MAX_CONCURRENCY = 8;

const texts = (description: string) => z.array(z.string()).describe(description);
const count = z.int().min(1);
const some = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

export type FieldName = keyof ReturnType<typeof fieldsFor>;

export function fieldsFor({ live, fixed }: ServerSettings) {
  const edits = some({
    system: z.string().describe("Replaces the system prompt"),
    model: z.string().regex(/^(?!.*\.\.)[\w.:@/-]+$/, "it must be a model's name"),
    ...(live?.providers.length ? { provider: z.enum(live.providers) } : {}),
    maxTokens: count,
    appendUser: z.string().describe("Adds a user message"),
    setMessage: z
      .array(z.strictObject({ index: z.int(), block: z.int().min(0).optional(), text: z.string() }))
      .describe(
        "Replaces messages' texts. index counts as context does, and from the end when negative. block picks one of several texts",
      ),
    set: some(Object.fromEntries(SETTINGS.map((name) => [name, z.unknown()]))),
    unset: texts("Settings to leave out"),
    response: z.string().describe("Replaces the model's answer, with no call"),
    toolResult: z.unknown().describe("Replaces the tool's result, with no call"),
    input: z.string().describe("Replaces a line of stdin"),
    scope: z.enum(SCOPES).describe("How far the edits hold. Default: the same conversation or site"),
  });
  const budget = some({
    maxRollouts: count,
    maxTokens: count,
    maxUsd: z.number().positive(),
    concurrency: count.max(MAX_CONCURRENCY),
  }).describe("Limits for this call, within what is left of the server's budget");
  const action = z.strictObject({ id: z.string(), overrides: edits.optional(), atStep: z.int().min(0).optional() });
  const toolMiss = `For a tool, command or HTTP call that the recording lacks: stop there, or answer with a stub. Default: ${fixed.toolMiss ?? "error"}`;

  return {
    session: 'An id or its unique prefix, a trace id, "latest" or "latest-fork"',
    sessions: "The ids of the sessions. Leave it out, and the filters choose them",
    step: "The step's number, from 0",
    site: "The step made at this named site, in place of its number",
    turn: "A turn of a server's session, counted from 1",
    group: z.string().describe("The id of an agent, chain or retriever, such as g0, in place of a step"),
    name: "The call of the tool with this name",
    kind: "Only steps of this kind",
    source: "Only draws of this kind",
    other: "A second session",
    otherStep: "A second step of the same session",

    since: z.string().describe("Only sessions active since then: 2h, 3d, today, yesterday, or a date and time"),
    until: z.string().describe("Only sessions that had begun by then"),
    where: texts("Only sessions with these tags or attributes, as in user.id=42"),
    grep: "Only sessions with this text in an input, a prompt, an answer, a tool call or an error",
    errors: "Only what failed",
    finding: "Only sessions with this finding",
    minSteps: "Only sessions with at least this many steps",
    sort: "What to order the sessions by, the highest first. Default: time",
    limit: "Only the first so many sessions",

    ignore: "JSON paths of requests to leave out of matching",
    ignorePattern: texts("Regular expressions for text to leave out of matching"),
    ignoreHeader: "Request headers to leave out of matching",
    ignoreOutput: "Do not compare what the agent prints",
    asRecorded: "Serve the recorded files and variables, and so hide your edits to any that the agent reads",
    timeoutSeconds: count.max(86_400).describe("Stop after this long. Default: 120 for an offline replay, else never"),

    drift: z.enum(["strict", "live"]).describe("live goes on with the real model from the first difference, and pays"),
    edits,
    goal: some({
      contains: texts("Texts that the last answer must hold"),
      regex: texts("Patterns that the last answer must match"),
      json: texts("PATH=VALUE, on the last answer as JSON"),
      tool: texts("Tools that the model must ask for"),
    }).describe("What a good run does. All must hold"),
    toolMiss: z.enum(["error", "stub"]).describe(toolMiss),
    dryRun: "Show what would be done, with no call and at no cost",
    resume: 'The id of a saved one to go on with, or "latest"',
    repeat: "How many times to run each session, to tell the change from the model's noise",
    budget,
    actions: z.array(action).describe("The edits to try. One with no overrides asks the step again"),
    tuning: some({ strategy: z.string(), seed: z.int(), budget: budget.extend({ maxDepth: count.optional() }) }),
  } satisfies Record<string, string | z.ZodType>;
}
