import { type Advice, commandFor } from "./advice.js";

/** Stable names for what went wrong. Programs may switch on these; messages may be reworded. */
export type RewindErrorCode =
  | "BAD_INPUT"
  | "INVALID_ID"
  | "SESSION_NOT_FOUND"
  | "SESSION_EXISTS"
  | "AMBIGUOUS"
  | "STEP_NOT_FOUND"
  | "NEWER_FORMAT"
  | "STORE_UNAVAILABLE"
  | "BAD_PACK"
  | "LIMIT_EXCEEDED"
  | "CONFIGURATION"
  | "PROVIDER_ERROR"
  | "CHECK_FAILED"
  | "INTEGRITY"
  | "DRIFT";

export interface RewindErrorOptions {
  /** What to do next, or the operation to run. */
  next?: string | Advice;
  cause?: unknown;
}

export class RewindError extends Error {
  override name = "RewindError";
  readonly next: string | undefined;
  /** Set when `next` is a command. */
  readonly advice: Advice | undefined;

  constructor(
    readonly code: RewindErrorCode,
    message: string,
    options: RewindErrorOptions = {},
  ) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.advice = typeof options.next === "object" ? options.next : undefined;
    this.next = textOf(options.next);
  }
}

/** The stored history is broken, as opposed to the agent's code having changed. */
export class IntegrityError extends RewindError {
  override name = "IntegrityError";

  constructor(message: string, options?: RewindErrorOptions) {
    super("INTEGRITY", message, options);
  }
}

/** A mistake in how the library was set up. `next` holds the fix, and the message repeats it. */
export class ConfigurationError extends RewindError {
  override name = "ConfigurationError";

  constructor(message: string, options: RewindErrorOptions = {}) {
    super("CONFIGURATION", options.next ? `${message} ${textOf(options.next)}` : message, options);
  }
}

function textOf(next: RewindErrorOptions["next"]): string | undefined {
  return typeof next === "object" ? commandFor(next) : next;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
