import { isDeepStrictEqual, types } from "node:util";
import { captureTool } from "../boundaries/tools/capture-tool.js";
import { STUB } from "../engine/fork/made-steps.js";
import { inScope, scopeForCall } from "../engine/scope.js";
import type { Invocation } from "../engine/values/value-log.js";

/**
 * Makes a function with side effects a step: recorded in a run, served on replay without running, and a plain call
 * otherwise. It is matched on its name and arguments, and may be synchronous, async or an async generator.
 */
export function wrapTool<Args extends unknown[], Result, This = unknown>(
  name: string,
  tool: (this: This, ...args: Args) => Result,
): (this: This, ...args: Args) => Result {
  return function (...args) {
    return invokeTool(name, tool, args, (call) => captureTool(call, () => tool.apply(this, args)));
  };
}

/** Describes a call of the user's function to `invoke`, so that even a stub has the shape that the function gives. */
export function invokeTool<Result>(
  name: string,
  tool: unknown,
  args: unknown[],
  invoke: (call: Omit<Invocation, "kind">) => Result,
): Result {
  const returns = !types.isAsyncFunction(tool) ? "value" : types.isGeneratorFunction(tool) ? "iterable" : "promise";
  const result = invoke({ name, input: toolInput(args), returns });
  return isDeepStrictEqual(result, STUB) ? alsoAsPromise(result) : result;
}

/** A function that is not `async` may return a value or a promise, and a stub never calls it to find out. */
function alsoAsPromise<Value>(stub: Value): Value {
  const promise = Promise.resolve({ ...stub });
  for (const name of ["then", "catch", "finally"] as const)
    Object.defineProperty(stub, name, { value: promise[name].bind(promise) });
  return stub;
}

/** The usual single argument is stored bare, which keeps sessions and drift paths readable. */
function toolInput(args: unknown[]): unknown {
  return args.length === 1 ? args[0] : { $arguments: args };
}

/** Names the calls made inside `work`. The name shows in timelines and drift reports, and selects steps. */
export function withSite<T>(site: string, work: () => T): T {
  const scope = scopeForCall();
  return scope ? inScope({ ...scope, site }, work) : work();
}
