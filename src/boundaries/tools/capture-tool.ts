import { scopeForCall } from "../../engine/scope.js";
import type { Invocation } from "../../engine/values/invoke.js";

/** Calls `body` as a tool step of the current run, or plainly when there is none. */
export function captureTool<Result>(tool: Omit<Invocation, "kind">, body: () => Result): Result {
  const scope = scopeForCall();
  return scope ? (scope.run.invoke({ kind: "tool", ...tool }, scope, body) as Result) : body();
}
