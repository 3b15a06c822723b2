const KEY = Symbol.for("rewind-otel.real-clock");

const untouched = {
  setTimeout,
  clearTimeout,
  setInterval,
  clearInterval,
  setImmediate,
  dateNow: Date.now,
  now: performance.now.bind(performance),
};

// On a global symbol, because a second copy of the package loads after the first has replaced them.
const holder = globalThis as { [KEY]?: typeof untouched };
holder[KEY] ??= untouched;

/** The clock and timers as they were before our patches, or a test's fake timers, replaced them. */
export const real = holder[KEY];
