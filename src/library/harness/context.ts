import { randomUUID } from "node:crypto";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { assertConfig } from "../../base/assertions.js";
import { isObject } from "../../base/json.js";
import { currentScope, inScope, type Scope } from "../../engine/scope.js";
import type { ProviderClient } from "../../providers/sdk-clients.js";
import type { Work } from "../../runners/function/function-runner.js";
import type { StepKind } from "../../session/step-kinds.js";
import type { AnyModel, CallOptions } from "../presets/model-types.js";
import { invokeTool } from "../wrap-tool.js";
import { type Context, checkHarness, type Tools } from "./define.js";

/** A `ctx` belongs to its run from wherever it is used, and only while that run lasts. */
function createContext(root: Scope, input: unknown, client: ProviderClient | undefined, tools: Tools): Context {
  const { run } = root;
  const { redactor } = run;
  const scope = (): Scope => {
    if (run.drift) throw run.drift;
    assertConfig(!run.ended, "ctx was used after its run had ended.", "Await the work inside the harness.");
    const current = currentScope();
    return current?.run === run ? current : root;
  };
  const step = <T>(kind: StepKind, name: string, produce: () => T, stored?: (value: unknown) => unknown) =>
    run.invoke({ kind, name, input: null, stored }, scope(), produce) as T;
  const callTool = (name: string, args: unknown[]) =>
    invokeTool(name, tools[name], args, (call) =>
      run.invoke({ kind: "tool", ...call }, scope(), () => tools[name]?.(...(args as never[]))),
    );
  const captured = Object.keys(tools).map((name) => [name, (...args: unknown[]) => callTool(name, args)]);
  const hiddenIfSecret = (key: string) => (value: unknown) =>
    value && redactor.refreshEnv().includes(key) ? (redactor.envPlaceholders()[key] ?? placeholder(key)) : value;

  return {
    input,
    model: modelOf(client, scope),
    tools: knownOnly(Object.fromEntries(captured)),
    clock: () => step("clock", "clock", () => Date.now()),
    random: () => step("random", "random", () => Math.random()),
    uuid: () => step("uuid", "uuid", () => randomUUID()),
    env: (key) => step("env", key, () => process.env[key], hiddenIfSecret(key)),
    note: (text) => void step("note", "note", () => String(text)),
  };
}

/** The real SDK makes the call, and capture happens under it: so on replay it rebuilds its own streams and errors. */
function modelOf(client: ProviderClient | undefined, scope: () => Scope): AnyModel {
  const create = async (request: object, { site, ...options }: CallOptions = {}) => {
    const api =
      "messages" in request ? (client?.chat?.completions ?? client?.messages) : (client?.responses ?? client?.messages);
    const next = "Use your vendor's preset in place of createRewind, or pass client.";
    assertConfig(api?.create, "ctx.model has no client for this request.", next);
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
      const isAllowed = typeof name === "symbol" || name in target || ["then", "toJSON", "inspect"].includes(name);
      const problem = `There is no tool "${String(name)}" (${Object.keys(target).join(", ") || "none were passed"}).`;
      assertConfig(isAllowed, problem, "Pass your tools with defineAgent({ tools, harness }).");
      return Reflect.get(target, name);
    },
  });
}

/**
 * A harness or an agent, ready to be called in a run. An agent's own tools override the preset's `shared` ones. Only
 * recording needs the tools themselves: replay needs just their names.
 */
export function bindHarness(runnable: unknown, client?: ProviderClient, shared?: Tools, mode?: "recording"): Work {
  const agent = isObject(runnable) ? (runnable as { tools?: Tools; harness?: unknown }) : { harness: runnable };
  const harness = checkHarness(agent.harness);
  const { declaredTools = {} } = harness as { declaredTools?: Tools };
  const passed = { ...shared, ...agent.tools };
  const missing = Object.keys(declaredTools).filter((name) => mode === "recording" && !Object.hasOwn(passed, name));
  const problem = `The harness was defined with tools that were never passed: ${missing.join(", ")}.`;
  assertConfig(missing.length === 0, problem, "Run defineAgent({ tools, harness }), or pass tools to the preset.");
  return (scope, input) => harness(createContext(scope, input, client, { ...declaredTools, ...passed }));
}
