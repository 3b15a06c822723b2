/** Input that is not OTLP, or is too much of it. The message completes "cannot be read: …". */
export class BadOtlp extends Error {
  readonly tooLarge: boolean;
  /** Counts from 1. Only JSON has lines. */
  readonly line: number | undefined;

  constructor(message: string, { tooLarge = false, line }: { tooLarge?: boolean; line?: number } = {}) {
    super(message);
    this.tooLarge = tooLarge;
    this.line = line;
  }
}

/** An empty message is two bytes on the wire and a hundred in memory, so a limit on bytes is not enough. */
export function tooManyValues(limit: number): BadOtlp {
  return new BadOtlp(`it holds more than ${limit.toLocaleString("en")} values`, { tooLarge: true });
}
