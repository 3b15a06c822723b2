import { real } from "../../engine/real-clock.js";
import type { AmbientCall } from "./draw.js";

const MAX_DELAY_MS = 2 ** 31 - 1;

export type Handle = Pick<NodeJS.Timeout, "unref" | "close">;

/** Node takes any delay that is out of range, or not a number, as 1. */
export function startTimer(
  { entropy, caller, scope }: AmbientCall,
  callback: () => void,
  delay: unknown,
  repeats: boolean,
): Handle {
  const delayMs = Number(delay) >= 1 && Number(delay) <= MAX_DELAY_MS ? Number(delay) : 1;
  const startReal = (fire: () => void) => (repeats ? real.setInterval : real.setTimeout)(fire, delay as number);
  return entropy.timer({ callback, delayMs, repeats }, caller, scope, startReal) as Handle;
}
