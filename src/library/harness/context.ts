import { randomUUID } from "node:crypto";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { ConfigurationError } from "../../base/errors.js";
import { currentScope, inScope, type Scope } from "../../engine/scope.js";
import type { ProviderClient } from "../../providers/sdk-clients.js";
import type { Work } from "../../runners/function/function-runner.js";
import type { StepKind } from "../../session/step-kinds.js";
import type { AnyModel, CallOptions } from "../presets/model-types.js";
import { toolInput } from "../wrap-tool.js";
import { type Context, checkHarness, type Tools } from "./define.js";

export interface ContextParts {
  scope: Scope;
  input: unknown;
  client: ProviderClient | undefined;
  tools: Tools;
}

/** A `ctx` belongs to its run from wherever it is used, and only while that run lasts. */
export function createContext({ scope: root, input, client, tools }: ContextParts): Context {
  const { run } = root;
  const scope = (): Scope => {
    if (run.drift) throw run.drift;
    if (run.ended)
      throw new ConfigurationError("ctx was used after its run had ended.", {
        next: "Await the work inside the harness.",
      });
    const current = currentScope();
    return current?.run === run ? current : root;
  };
  const step = <T>(kind: StepKind, name: string, produce: () => T, stored?: (value: unknown) => unknown) =>
    run.invoke({ kind, name, input: null, stored }, scope(), produce) as T;
  const callTool = (name: string, args: unknown[]) =>
    run.invoke({ kind: "tool", name, input: toolInput(args) }, scope(), () => tools[name]?.(...(args as never[])));

  return {
    input,
    model: modelOf(client, scope),
    tools: knownOnly(
      Object.fromEntries(Object.keys(tools).map((name) => [name, (...args: unknown[]) => callTool(name, args)])),
    ),
    clock: () => step("clock", "clock", () => Date.now()),
    random: () => step("random", "random", () => Math.random()),
    uuid: () => step("uuid", "uuid", () => randomUUID()),
    env: (key) =>
      step(
        "env",
        key,
        () => process.env[key],
        (value) =>
          value && run.redactor.refreshEnv().includes(key)
            ? (run.redactor.envPlaceholders()[key] ?? placeholder(key))
            : value,
      ),
    note: (text) => void step("note", "note", () => String(text)),
  };
}

/** The real SDK makes the call, and capture happens under it: so on replay it rebuilds its own streams and errors. */
function modelOf(client: ProviderClient | undefined, scope: () => Scope): AnyModel {
  const create = async (request: object, { site, ...options }: CallOptions = {}) => {
    const api =
      "messages" in request ? (client?.chat?.completions ?? client?.messages) : (client?.responses ?? client?.messages);
    if (!api?.create) {
      throw new ConfigurationError("ctx.model has no client for this request.", {
        next: "Use your vendor's preset in place of createRewind, or pass client.",
      });
    }
    const current = scope();
    return inScope({ ...current, site: site ?? current.site }, () => api.create?.(request, options));
  };
  async function* stream(request: object, options?: CallOptions) {
    yield* (await create({ ...request, stream: true }, options)) as AsyncIterable<unknown>;
  }
  return { create, stream } as AnyModel;
}

function knownOnly(tools: Tools): Tools {
  return new Proxy(tools, {
    get(target, name) {
      // Promises, JSON and assertion libraries probe for these.
      if (typeof name === "symbol" || name in target || ["then", "toJSON", "inspect"].includes(name))
        return Reflect.get(target, name);
      const known = Object.keys(target).join(", ") || "none were passed";
      throw new ConfigurationError(`There is no tool "${name}" (${known}).`, {
        next: "Pass your tools with defineAgent({ tools, harness }).",
      });
    },
  });
}

export interface Binding {
  client: ProviderClient | undefined;
  /** The preset's tools. An agent's own come first. */
  tools: Tools | undefined;
  /** Whether tools may really run. Replay needs only their names. */
  recording: boolean;
}

/** A harness or an agent, ready to be called in a run. */
export function bindHarness(runnable: unknown, { client, tools: shared, recording }: Binding): Work {
  const agent =
    typeof runnable === "object" && runnable !== null ? (runnable as { tools?: Tools; harness?: unknown }) : undefined;
  const harness = checkHarness(agent ? agent.harness : runnable);
  const { declaredTools = {} } = harness as { declaredTools?: Tools };
  const passed = { ...shared, ...agent?.tools };
  const missing = Object.keys(declaredTools).filter((name) => !Object.hasOwn(passed, name));
  if (recording && missing.length > 0) {
    throw new ConfigurationError(`The harness was defined with tools that were never passed: ${missing.join(", ")}.`, {
      next: "Run defineAgent({ tools, harness }), or pass tools to the preset.",
    });
  }
  const tools = { ...declaredTools, ...passed };
  return (scope, input) => harness(createContext({ scope, input, client, tools }));
}
