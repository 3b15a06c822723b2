import { type Invocation, portForCall } from "../../engine/port.js";
import type { PackageHook } from "../boundary.js";

/** An agent framework whose tools are captured with no edit to the agent. */
export interface Framework {
  name: string;
  /** Matches the `User-Agent` of its requests. */
  userAgent: RegExp;
  hooks: PackageHook[];
}

/** Calls `body` as a tool step of the current run, or plainly when there is none. */
export function captureTool<Result>(tool: Omit<Invocation, "kind">, body: () => Result): Result {
  const port = portForCall();
  return port ? port.invoke({ kind: "tool", ...tool }, body) : body();
}
