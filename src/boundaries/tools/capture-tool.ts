import fs from "node:fs";
import { currentPort, type Invocation, outsideRuns, portForCall } from "../../engine/port.js";
import type { PackageHook } from "../boundary.js";
import { framesAbove, ownerOf, type StackTop } from "../stack.js";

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

/**
 * Whether the caller of `wrapper` is an installed program that is itself the agent. Its tools share variables with its
 * loop, which a served tool would not set, and its user cannot change that. So they run, and their calls are served.
 */
export function isInstalledAgent(wrapper: StackTop): boolean {
  const effects = currentPort()?.effects;
  // A session with no files or commands holds those tools as steps.
  if (!effects || (effects.from && !effects.from.facts.roots)) return false;
  const caller = ownerOf(framesAbove(wrapper)[0]?.getFileName() ?? "");
  const script = process.argv[1] ?? "";
  return caller !== "" && outsideRuns(() => fs.existsSync(script) && ownerOf(fs.realpathSync(script)) === caller);
}
