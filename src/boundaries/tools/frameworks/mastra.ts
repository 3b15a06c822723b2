import { asObject, isObject, type JsonObject } from "../../../base/json.js";
import { type AnyFunction, type BoundaryHost, type Exports, intercept } from "../../boundary.js";
import { captureFrameworkTool, capturing, type Framework } from "../capture-tool.js";
import { noteHookedInRun } from "../unhooked.js";
import { vercelAi } from "./vercel-ai.js";

/** What a tool gave, when it has asked for the run to be suspended. */
interface Suspended {
  $suspend: unknown[];
  result: unknown;
}

const patched = new WeakSet<object>();

/** Tools are captured where an agent lists them, under the name that its model knows them by. */
export const mastra: Framework = {
  name: "Mastra",
  userAgent: /^mastra\//,
  hooks: [{ specifiers: ["@mastra/core/agent"], onLoad: patchAgent }],
};

function patchAgent({ Agent }: Exports, host: BoundaryHost): void {
  const { prototype } = Agent as { prototype: Record<string, unknown> };
  if (patched.has(prototype)) return;
  patched.add(prototype);
  const listing = intercept(({ proceed }) => {
    const tools = proceed();
    return tools instanceof Promise ? tools.then(withSteps) : withSteps(tools);
  });
  const converting = intercept(({ args: [options], proceed }) => {
    for (const tools of Object.values(asObject(asObject(options).toolsets))) withSteps(tools);
    // Its requests come from the AI SDK's providers.
    noteHookedInRun(vercelAi);
    return proceed();
  });
  // Before version 1 it was `getTools`.
  host.patch(prototype, "listTools" in prototype ? "listTools" : "getTools", listing);
  host.patch(prototype, "convertTools", converting);
}

function withSteps(tools: unknown): unknown {
  for (const [name, tool] of Object.entries(asObject(tools))) {
    const execute = isObject(tool) ? tool.execute : undefined;
    if (typeof execute !== "function" || capturing.has(execute)) continue;
    const captured = (input: unknown, context: unknown) => runTool(name, execute.bind(tool), input, asObject(context));
    capturing.add(captured);
    Reflect.set(tool as object, "execute", captured);
  }
  return tools;
}

/** A tool may suspend the run through its context, and is called again with what it was resumed with. */
async function runTool(name: string, execute: AnyFunction, given: unknown, context: JsonObject): Promise<unknown> {
  const holder = isObject(context.agent) && context.agent.suspend ? context.agent : context;
  const { suspend, resumeData } = holder as { suspend?: AnyFunction; resumeData?: unknown };
  // Before version 1 the arguments were one member of a context.
  const args = isObject(given) && "context" in given && "runtimeContext" in given ? given.context : given;
  const input = resumeData == null ? args : { ...asObject(args), $resume: resumeData };
  const outcome = await captureFrameworkTool({ name, input }, async () => {
    let $suspend: unknown[] | undefined;
    const note = async (...payload: unknown[]) => {
      $suspend = payload;
    };
    const noting = suspend && { ...holder, suspend: note };
    const result = await execute(given, holder === context ? (noting ?? context) : { ...context, agent: noting });
    return $suspend ? { $suspend, result } : result;
  });
  if (!isObject(outcome) || !("$suspend" in outcome)) return outcome;
  const { $suspend, result } = outcome as unknown as Suspended;
  await suspend?.(...$suspend);
  return result;
}
