import { isObject } from "../../../base/json.js";
import { type AnyFunction, plainProperty } from "../../boundary.js";
import { captureFrameworkTool, captureMethod, capturing, type Framework, isInstalledAgent } from "../capture-tool.js";
import { noteHookedInRun } from "../unhooked.js";

type Tool = Record<string, unknown> & { execute: AnyFunction };

/** The user's own `execute` behind each of ours, so that naming a tool replaces its wrapper and does not add one. */
const bodies = new WeakMap<AnyFunction, AnyFunction>();
const leftToRun = new WeakSet<AnyFunction>();

/**
 * A tool here has no name of its own: it is the key in `tools`. So tools are captured where they are handed over, which
 * also covers plain objects and those of other packages. `tool()` is wrapped for those that are called some other way.
 */
export const vercelAi: Framework = {
  name: "The Vercel AI SDK",
  userAgent: /(^|\s)ai(-sdk)?\//,
  hooksEachRunIfLate: true,
  hooks: [
    {
      specifiers: ["ai"],
      onLoad: (_, __, isLate) => isLate && hookThroughTelemetry(),
      wrap: {
        tool: makingTools,
        dynamicTool: makingTools,
        generateText: takingTools,
        streamText: takingTools,
        experimental_streamTextLowMemory: takingTools,
        ToolLoopAgent: takingTools,
        Experimental_Agent: takingTools,
      },
    },
  ],
};

/** From version 6, the SDK shows the tools of each call to its telemetry integrations before it runs any. */
function hookThroughTelemetry(): void {
  const onStart = ({ tools }: { tools?: unknown }) => {
    for (const [name, tool] of Object.entries(isObject(tools) ? tools : {}))
      captureMethod(tool, "execute", (input) => ({ name, input }));
    noteHookedInRun(vercelAi);
  };
  const globals = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] };
  globals.AI_SDK_TELEMETRY_INTEGRATIONS ??= [];
  globals.AI_SDK_TELEMETRY_INTEGRATIONS.push({ onStart });
}

function makingTools(make: AnyFunction): AnyFunction {
  return function makeTool(...args) {
    const tool = make(...args);
    if (!isTool(tool)) return tool;
    if (isInstalledAgent(makeTool)) leftToRun.add(tool.execute);
    const label = [tool.name, tool.id, tool.title, tool.description].find((text) => text && typeof text === "string");
    return captured(tool, String(label ?? "tool"));
  };
}

function takingTools(original: AnyFunction): AnyFunction {
  return new Proxy(original, {
    apply: (target, self, [options, ...rest]) => Reflect.apply(target, self, [withNamedTools(options), ...rest]),
    construct: (target, [options, ...rest], newTarget) =>
      Reflect.construct(target, [withNamedTools(options), ...rest], newTarget),
  });
}

function withNamedTools(options: unknown): unknown {
  if (!isObject(options)) return options;
  const { tools, prepareCall } = options;
  const named = { ...options };
  if (isObject(tools)) named.tools = namedByKey(tools);
  if (typeof prepareCall === "function")
    named.prepareCall = async (...args: unknown[]) => withNamedTools(await prepareCall(...args));
  return named;
}

/** A view and not a copy, since an agent may add tools while the loop runs. */
function namedByKey(tools: Record<string, unknown>): Record<string, unknown> {
  // A proxy must tell the truth about a frozen object's values.
  return new Proxy(Object.isFrozen(tools) ? { ...tools } : tools, {
    get(target, key) {
      const tool: unknown = Reflect.get(target, key);
      return typeof key === "string" && isTool(tool) ? captured(tool, key) : tool;
    },
  });
}

function captured(tool: Tool, name: string): Tool {
  if (leftToRun.has(tool.execute) || (capturing.has(tool.execute) && !bodies.has(tool.execute))) return tool;
  const body = bodies.get(tool.execute) ?? tool.execute.bind(tool);
  const execute: AnyFunction = (...args) => captureFrameworkTool({ name, input: args[0] }, () => body(...args));
  bodies.set(execute, body);
  capturing.add(execute);
  const properties = { ...Object.getOwnPropertyDescriptors(tool), execute: plainProperty(execute) };
  return Object.create(Object.getPrototypeOf(tool), properties);
}

function isTool(value: unknown): value is Tool {
  return isObject(value) && typeof value.execute === "function";
}
