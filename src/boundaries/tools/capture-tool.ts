import fs from "node:fs";
import { isObject } from "../../base/json.js";
import { currentPort, type Invocation, outsideRuns, portForCall } from "../../engine/port.js";
import type { AnyFunction, PackageHook } from "../boundary.js";
import { framesAbove, ownerOf, type StackTop } from "../stack.js";

/** An agent framework whose tools are captured with no edit to the agent. */
export interface Framework {
  name: string;
  /** Matches the `User-Agent` of its requests. */
  userAgent: RegExp;
  hooks: PackageHook[];
  /** Set if, once the app has its exports, it is hooked only in the runs in which it says so. */
  hooksEachRunIfLate?: boolean;
}

/** Calls `body` as a tool step of the current run, or plainly when there is none. */
export function captureTool<Result>(tool: Omit<Invocation, "kind">, body: () => Result): Result {
  const port = portForCall();
  return port ? port.invoke({ kind: "tool", ...tool }, body) : body();
}

/** The same for a tool that the agent did not ask us to capture, and that an earlier recording may so lack. */
export function captureFrameworkTool<Result>(tool: Omit<Invocation, "kind">, body: () => Result): Result {
  const port = currentPort();
  if (!port?.toolsWereUnhooked || port.expects({ kind: "tool", ...tool })) return captureTool(tool, body);
  // It may run if its writes go to an overlay, or if what it does is in a `wrapTool` that is due.
  if (!port.effects && port.unusedSteps[0]?.kind !== "tool")
    port.cannotServe(`the tool ${tool.name}`, "the session was recorded without the framework's tools");
  return body();
}

/** Replaces a tool's method with a step, in place, once. `describe` gets the method's arguments. */
export function captureMethod(
  owner: unknown,
  key: string,
  describe: (...args: unknown[]) => Omit<Invocation, "kind">,
): void {
  const method = isObject(owner) ? owner[key] : undefined;
  if (typeof method !== "function" || capturing.has(method)) return;
  function captured(this: unknown, ...args: unknown[]): unknown {
    return captureFrameworkTool(describe(...args), () => (method as AnyFunction).apply(this, args));
  }
  capturing.add(captured);
  Reflect.set(owner as object, key, captured);
}

/** The functions that are steps already. */
export const capturing = new WeakSet<object>();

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
