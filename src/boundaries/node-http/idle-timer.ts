import { real } from "../../engine/real-clock.js";
import type { Scope } from "../../engine/scope.js";

export type IdleTimer = Pick<NodeJS.Timeout, "refresh" | "close" | "unref">;
export type StartIdleTimer = (callback: () => void, delayMs: number) => IdleTimer;

const ASKER = { packageName: "node:http", lines: [], lineExists: () => true };

/** With a scope, a socket's timeout is part of the recorded order: replay fires it at the same point, with no wait. */
export function idleTimers(scope: Scope | undefined): StartIdleTimer {
  return (callback, delayMs) => {
    const startReal = (fire: () => void) => real.setTimeout(fire, delayMs);
    const ordered = scope?.run.entropy?.timer({ callback, delayMs, repeats: false }, ASKER, scope, startReal);
    return ((ordered as IdleTimer | undefined) ?? startReal(callback)).unref();
  };
}
