import { asObject, isObject, parseJson } from "../../../base/json.js";
import { type AnyFunction, type BoundaryHost, type Exports, intercept } from "../../boundary.js";
import { captureFrameworkTool, captureMethod, type Framework } from "../capture-tool.js";

const COMPUTER = ["screenshot", "click", "doubleClick", "scroll", "type", "wait", "move", "keypress", "drag"];

/** The tools whose `execute` is a step, and the prototypes that are patched. */
const captured = new WeakSet<object>();

export const openAiAgents: Framework = {
  name: "The OpenAI Agents SDK",
  userAgent: /^Agents\/JavaScript/,
  hooks: [
    {
      // The SDK's other packages re-export from this one.
      specifiers: ["@openai/agents-core"],
      dependents: ["@openai/agents"],
      wrap: { tool: capturing },
      onLoad: patchAgent,
    },
  ],
};

/** Only `execute` is the step, so approvals, guardrails, time-outs and `errorFunction` work on replay as they did. */
function capturing(makeTool: AnyFunction): AnyFunction {
  return (options, ...rest) => {
    if (!isObject(options) || typeof options.execute !== "function") return makeTool(options, ...rest);
    const body = options.execute as AnyFunction;
    const execute: AnyFunction = (...args) =>
      captureFrameworkTool({ name: tool.name, input: args[0] }, () => body.apply(options, args));
    // A tool with no name takes its function's.
    Object.defineProperty(execute, "name", { value: body.name });
    const tool = makeTool({ ...options, execute }, ...rest) as { name: string };
    captured.add(tool);
    return tool;
  };
}

/** An agent lists its tools before each call. Those that `asTool` made run again, with their own calls served. */
function patchAgent({ Agent }: Exports, host: BoundaryHost, isLate: boolean): void {
  const { prototype } = Agent as { prototype: { getAllTools: unknown } };
  if (captured.has(prototype)) return;
  captured.add(prototype);
  const listing = intercept<{ tools: unknown[] }>(({ self, proceed }) => {
    for (const tool of self.tools.filter(isObject)) captureLocalWork(tool, isLate);
    return proceed();
  });
  host.patch(prototype, "getAllTools", listing);
}

function captureLocalWork(tool: Record<string, unknown>, isLate: boolean): void {
  const name = String(tool.name);
  const withInput = (input: unknown) => ({ name, input });
  captureMethod(tool.shell, "run", withInput);
  for (const method of ["createFile", "updateFile", "deleteFile"]) captureMethod(tool.editor, method, withInput);
  for (const action of COMPUTER)
    captureMethod(tool.computer, action, (...args) =>
      withInput({ action, with: args.filter((arg) => !("usage" in asObject(arg))) }),
    );
  // With no hook on `tool()`, the step is the nearest thing to `execute`. Only an agent's tool has listeners.
  if (isLate && !captured.has(tool) && !("on" in tool))
    captureMethod(tool, "invoke", (_, input) => withInput(parseJson(String(input)) ?? input));
}
