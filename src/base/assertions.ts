/** One-line checks of what a user gave. `next` says what to do about it. */
import { ConfigurationError, RewindError, type RewindErrorOptions } from "./errors.js";

export function assertInput(holds: unknown, message: string, next?: RewindErrorOptions["next"]): asserts holds {
  if (!holds) throw new RewindError("BAD_INPUT", message, { next });
}

/** For a mistake in how the library was set up. */
export function assertConfig(holds: unknown, message: string, next?: string): asserts holds {
  if (!holds) throw new ConfigurationError(message, { next });
}

/** A value that was not given passes. */
export function assertOneOf(what: string, value: string | undefined, known: readonly string[]): void {
  if (value === undefined) return;
  assertInput(known.includes(value), `There is no ${what} "${value}".`, `Use one of: ${known.join(", ")}.`);
}
