import { performance } from "node:perf_hooks";
import { runInThisContext } from "node:vm";

const KEY = Symbol.for("rewind-otel.real-clock");

// Jest may have put fake timers in this context already, and a fake clock keeps the functions that it replaced.
const outer: typeof globalThis = runInThisContext("globalThis");
const original = <Name extends keyof typeof outer>(name: Name): (typeof outer)[Name] =>
  Reflect.get(outer[name], "clock")?.[`_${name}`] ?? outer[name];

const untouched = {
  setTimeout: original("setTimeout"),
  clearTimeout: original("clearTimeout"),
  setInterval: original("setInterval"),
  clearInterval: original("clearInterval"),
  setImmediate: original("setImmediate"),
  dateNow: original("Date").now,
  now: performance.now.bind(performance),
};

// On a global symbol, because a second copy of the package loads after the first has replaced them.
const holder = globalThis as { [KEY]?: typeof untouched };
holder[KEY] ??= untouched;

/** The clock and timers as they were before our patches, or a test's fake timers, replaced them. */
export const real = holder[KEY];

/** The longest delay that a timer takes. */
export const MAX_DELAY_MS = 2 ** 31 - 1;
