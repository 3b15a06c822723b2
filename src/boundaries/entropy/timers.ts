import { EventEmitter, on, once } from "node:events";
import nodeTimers from "node:timers";
import promises from "node:timers/promises";
import { promisify } from "node:util";
import { clearTimer, MAX_DELAY_MS, real, type TimerHandle } from "../../engine/port.js";
import type { AnyFunction, Boundary } from "../boundary.js";
import { type EntropyCall, entropyCall, isFaked } from "./call-site.js";

type SleepOptions = Parameters<typeof promises.setTimeout>[2];

export const timers: Boundary = {
  name: "timers",
  level: "run",
  install(host) {
    if (isFaked(globalThis.setTimeout)) return;
    const setTimeout = timerStarter(real.setTimeout, false);
    const setInterval = timerStarter(real.setInterval, true);
    for (const owner of [globalThis, nodeTimers]) {
      host.patch(owner, "setTimeout", () => setTimeout);
      host.patch(owner, "setInterval", () => setInterval);
      for (const name of ["clearTimeout", "clearInterval"] as const) host.patch(owner, name, () => clearTimer);
    }

    // These make their timers inside Node, past the global functions.
    host.patch(promises, "setTimeout", inRuns(sleep));
    host.patch(promises, "setInterval", inRuns(ticks));
    host.patch(promises.scheduler, "wait", inRuns(wait));
    host.patch(AbortSignal, "timeout", inRuns(timeoutSignal));
    Object.defineProperty(setTimeout, promisify.custom, { value: promises.setTimeout });
  },
};

function timerStarter<Start>(startReal: Start, repeats: boolean): Start {
  return function setTimer(callback: AnyFunction, delayMs?: number, ...args: unknown[]): unknown {
    const call = typeof callback === "function" ? entropyCall(setTimer) : undefined;
    if (!call) return (startReal as AnyFunction)(callback, delayMs, ...args);
    const handle: TimerHandle = startTimer(call, () => callback.apply(handle, args), delayMs, repeats);
    return handle;
  } as Start;
}

/** Node takes any delay that is out of range, or not a number, as 1. */
function startTimer({ port, caller }: EntropyCall, callback: () => void, delay: unknown, repeats = false): TimerHandle {
  const delayMs = Number(delay) >= 1 && Number(delay) <= MAX_DELAY_MS ? Number(delay) : 1;
  const startReal = (fire: () => void) => (repeats ? real.setInterval : real.setTimeout)(fire, delay as number);
  return port.timer({ callback, delayMs, repeats }, caller, startReal);
}

/** A wrapper that calls `replacement` for the agent. The original gets other callers, and what that returns nothing for. */
function inRuns(replacement: (call: EntropyCall, ...args: never[]) => unknown) {
  return <Original>(original: Original) =>
    function timerApi(this: unknown, ...args: never[]): unknown {
      const call = entropyCall(timerApi);
      return (call && replacement(call, ...args)) ?? (original as AnyFunction).apply(this, args);
    } as Original;
}

function timeoutSignal(call: EntropyCall, delayMs: number): AbortSignal | undefined {
  if (!Number.isInteger(delayMs) || delayMs < 0) return undefined;
  const control = new AbortController();
  const abort = () => control.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
  startTimer(call, abort, delayMs).unref();
  return control.signal;
}

function wait(call: EntropyCall, delayMs?: number, options?: SleepOptions): Promise<unknown> {
  return sleep(call, delayMs, undefined, options);
}

// `once` and `on` reject with the same AbortError as Node's own timers.
async function sleep(call: EntropyCall, delayMs?: number, value?: unknown, { signal, ref = true }: SleepOptions = {}) {
  const clock = new EventEmitter();
  const timer = signal?.aborted ? undefined : startTimer(call, () => clock.emit("tick"), delayMs);
  if (!ref) timer?.unref();
  try {
    await once(clock, "tick", { signal });
    return value;
  } finally {
    timer?.close();
  }
}

async function* ticks(call: EntropyCall, delayMs?: number, value?: unknown, { signal, ref = true }: SleepOptions = {}) {
  const clock = new EventEmitter();
  const timer = startTimer(call, () => clock.emit("tick"), delayMs, true);
  if (!ref) timer.unref();
  try {
    for await (const _ of on(clock, "tick", { signal })) yield value;
  } finally {
    timer.close();
  }
}
