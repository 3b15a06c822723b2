import { captureTool } from "../boundaries/tools/capture-tool.js";
import { inScope, scopeForCall } from "../engine/scope.js";

/**
 * Makes a function with side effects a step: recorded in a run, served on replay without running, and a plain call
 * otherwise. It is matched on its name and arguments, and may be synchronous, async or an async generator.
 */
export function wrapTool<Args extends unknown[], Result, This = unknown>(
  name: string,
  tool: (this: This, ...args: Args) => Result,
): (this: This, ...args: Args) => Result {
  return function (...args) {
    return captureTool({ name, input: toolInput(args) }, () => tool.apply(this, args));
  };
}

/** The usual single argument is stored bare, which keeps sessions and drift paths readable. */
export function toolInput(args: unknown[]): unknown {
  return args.length === 1 ? args[0] : { $arguments: args };
}

/** Names the calls made inside `work`. The name shows in timelines and drift reports, and selects steps. */
export function withSite<T>(site: string, work: () => T): T {
  const scope = scopeForCall();
  return scope ? inScope({ ...scope, site }, work) : work();
}
