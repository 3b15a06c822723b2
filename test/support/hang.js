/**
 * How long a test waits for one thing before it calls that a hang. It is never a measure of speed: with four test files
 * on two cores, an agent takes four times as long as alone. A whole test has longer, in .mocharc.json.
 */
export const HANG_MS = 120_000;
