import timers from "node:timers";
import promises from "node:timers/promises";
import { promisify } from "node:util";
import { VirtualTimer } from "../../engine/entropy/virtual-timer.js";
import { real } from "../../engine/real-clock.js";
import { ambientCall } from "./draw.js";
import { type Handle, startTimer } from "./start-timer.js";
import { installTimerPromises } from "./timer-promises.js";

type Callback = (...args: unknown[]) => void;

export function installTimers(): void {
  const setTimeout = starter(false);
  const replacements = { setTimeout, setInterval: starter(true), clearTimeout: clear, clearInterval: clear };
  Object.assign(globalThis, replacements);
  Object.assign(timers, replacements);

  installTimerPromises();
  Object.defineProperty(setTimeout, promisify.custom, { value: promises.setTimeout });

  const realTimeout = AbortSignal.timeout;
  AbortSignal.timeout = function timeout(delayMs) {
    const call = isDelay(delayMs) ? ambientCall(timeout) : undefined;
    if (!call) return realTimeout.call(AbortSignal, delayMs);
    const control = new AbortController();
    const abort = () => control.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    startTimer(call, abort, delayMs, false).unref();
    return control.signal;
  };
}

function starter(repeats: boolean) {
  const startReal = repeats ? real.setInterval : real.setTimeout;
  return function setTimer(callback: Callback, delayMs?: number, ...args: unknown[]): Handle {
    const call = typeof callback === "function" ? ambientCall(setTimer) : undefined;
    if (!call) return startReal(callback, delayMs, ...args);
    const handle: Handle = startTimer(call, () => callback.apply(handle, args), delayMs, repeats);
    return handle;
  };
}

function clear(handle: Parameters<typeof real.clearTimeout>[0]): void {
  const virtual = VirtualTimer.of(handle);
  if (virtual) virtual.close();
  else real.clearTimeout(handle);
}

function isDelay(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0;
}
