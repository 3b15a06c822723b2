import promises from "node:timers/promises";
import { type AmbientCall, ambientCall } from "./draw.js";
import { startTimer } from "./start-timer.js";

/** `node:timers/promises` makes its timers inside Node, past the global functions. */
export function installTimerPromises(): void {
  const { setTimeout: realSleep, setInterval: realTicks, scheduler } = promises;
  type Options = Parameters<typeof realSleep>[2];

  function sleep<T>(
    call: AmbientCall,
    delayMs: number | undefined,
    value: T,
    { signal, ref = true }: Options = {},
  ): Promise<T> {
    // Node's own function rejects, so that the error is exactly the one the agent knows.
    const aborted = () => realSleep(1, value, { signal });
    if (signal?.aborted) return aborted();
    return new Promise((resolve) => {
      const onAbort = () => {
        timer.close();
        resolve(aborted());
      };
      const finish = () => {
        signal?.removeEventListener("abort", onAbort);
        resolve(value);
      };
      const timer = startTimer(call, finish, delayMs, false);
      if (!ref) timer.unref();
      signal?.addEventListener("abort", onAbort, { once: true });
    });
  }

  async function* ticks<T>(
    call: AmbientCall,
    delayMs: number | undefined,
    value: T,
    { signal, ref = true }: Options = {},
  ) {
    let due = 0;
    let wake = () => {};
    const onAbort = () => wake();
    const tick = () => {
      due++;
      wake();
    };
    const timer = startTimer(call, tick, delayMs, true);
    if (!ref) timer.unref();
    signal?.addEventListener("abort", onAbort);
    try {
      while (!signal?.aborted) {
        if (due === 0) await new Promise<void>((resolve) => (wake = resolve));
        for (; due > 0; due--) yield value;
      }
      await realSleep(1, value, { signal });
    } finally {
      timer.close();
      signal?.removeEventListener("abort", onAbort);
    }
  }

  const setTimeout = (delayMs?: number, value?: unknown, options?: Options) => {
    const call = ambientCall(setTimeout);
    return call ? sleep(call, delayMs, value, options) : realSleep(delayMs, value, options);
  };
  const setInterval = (delayMs?: number, value?: unknown, options?: Options) => {
    const call = ambientCall(setInterval);
    return call ? ticks(call, delayMs, value, options) : realTicks(delayMs, value, options);
  };
  const wait = (delayMs?: number, options?: Options) => {
    const call = ambientCall(wait);
    return call ? sleep(call, delayMs, undefined, options) : realSleep(delayMs, undefined, options);
  };
  Object.assign(promises, { setTimeout, setInterval });
  Object.assign(scheduler, { wait });
}
