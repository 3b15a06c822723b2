/** What the operations that run a session again have in common: their input, their context, and how they begin. */

import * as z from "zod";
import type { RedactionRules } from "../../exporters/redaction/rules.js";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { selectorOf } from "../catalog/locate.js";
import { TOOL_MISS_POLICIES } from "../engine/fork/settings.js";
import type { Goal } from "../explore/goals.js";
import type { RolloutHost } from "../explore/rollouts.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import { effectOptions } from "../runners/runner.js";
import { refuseAltered, type Session } from "../session/session.js";
import type { Serializer } from "../session/values/serializer.js";
import { shownCommand, usesProxy } from "./agent.js";
import { sessionInput } from "./inputs.js";
import { openSelected } from "./open-session.js";
import type { OperationContext } from "./operation.js";

export { driftText, reportDrift } from "../engine/drift-report.js";
export { SCOPES, TOOL_MISS_POLICIES } from "../engine/fork/settings.js";

const pattern = z.union([z.string(), z.instanceof(RegExp)]);
export const rerunInput = sessionInput.extend({
  ignore: z.array(z.string()).readonly().optional(),
  ignorePattern: z.array(pattern).readonly().optional(),
  allowHost: z.array(z.string()).readonly().optional(),
  ignoreHeader: z.array(z.string()).readonly().optional(),
  ignoreHost: z.array(z.string()).readonly().optional(),
  asRecorded: z.boolean().optional(),
  ignoreOutput: z.boolean().optional(),
  runEffects: z.boolean().optional(),
});

/** For what goes live. `goalTest` checks a goal. */
export const liveInput = rerunInput.extend({
  toolMiss: z.enum(TOOL_MISS_POLICIES).optional(),
  baseUrl: z.string().optional(),
  callTimeout: z.number().optional(),
  dryRun: z.boolean().optional(),
  goal: z.custom<Goal>().optional(),
});

/** The functions and settings that a face may add. Like the runner, they never come from a session or a request. */
export interface RerunContext extends OperationContext {
  /** The session that the input names, for a face that has it open. */
  opened?: Session;
  rules?: RedactionRules;
  serializers?: readonly Serializer[];
  scorer?: { name: string; score: Scorer };
  judgeClient?(): Promise<object | undefined>;
  /** Stops the rollouts that are under way too, which `signal` lets finish. */
  kill?: AbortSignal;
}

export type Rerun = Awaited<ReturnType<typeof openRerun>>;

/** Opens the session that is to be run again. `selector` and `agent` say how to name it and its agent in advice. */
export async function openRerun(input: z.infer<typeof rerunInput> & { turn?: number }, context: RerunContext) {
  const { ignore, ignorePattern, ignoreHeader, allowHost, ignoreHost, turn } = input;
  const { store, rules, serializers, judgeClient, runner, onEvent } = context;
  const session = context.opened ?? (await openSelected(input.session, context));
  refuseAltered(session);
  const given = runner?.agent;
  const needsHandler = `One turn can be run only with ${option("handler")}, which calls a function with its input.`;
  assertInput(turn === undefined || !given?.command, needsHandler);
  const hosts = { allowHost, ignoreHost };
  const matching = {
    turn,
    ignore,
    ignorePattern: ignorePattern?.map(String),
    ignoreHeader,
    ...hosts,
    ...effectOptions(input),
  };
  const agent = given && { ...given, proxy: usesProxy(given, session) || given.proxy, ...matching };
  const request: RolloutHost["request"] = {
    store,
    apis: session.apis,
    rules,
    serializers,
    judgeClient,
    signal: context.kill,
    ignore: { paths: ignore?.slice(), patterns: ignorePattern?.slice(), headers: ignoreHeader?.slice() },
    allowHosts: allowHost,
    ignoreHosts: ignoreHost,
    turn,
    ...effectOptions(input),
    command: shownCommand(context, session.facts.rules),
    notify: (message: string) => onEvent({ type: "notice", message }),
  };
  return { session, selector: selectorOf(session, store), agent, request };
}

/** The runner of a fork. With no agent, a fork sends its one call again. */
export async function forkRunner({ runner, env }: OperationContext) {
  return runner ?? (await import("../runners/resend/resend-runner.js")).resendRunner(env);
}

/** A result, with more that a face may show. `details` is not enumerable, so it is no part of the JSON. */
export function withDetails<Result extends object, Details>(result: Result, details: Details) {
  return Object.defineProperty(result, "details", { value: details }) as Result & { readonly details: Details };
}
