/** How stdin behaved when it was recorded. These facts are not steps, so they are kept among the draws. */
import type { Port } from "../../engine/port.js";
import type { DrawValue } from "../../session/journal.js";
import { STDIN_NOTES } from "../../session/stdin.js";

export interface Device {
  terminal: boolean;
  /** Whether stdout was a terminal too, so that the terminal's own echo showed among the agent's output. */
  onScreen: boolean;
}

/**
 * When a step came: after the agent had prompted for it, with no such prompt, or in one read with the step before.
 * `none` is what replay finds after the last.
 */
export type Timing = "prompted" | "unprompted" | "joined" | "none";

/** Gives `live` when recording, and on replay what was live then. */
export function remembered<Value extends DrawValue>(port: Port, topic: string, live: Value): Value {
  const site = { packageName: STDIN_NOTES + topic, lines: [], lineExists: () => true };
  return port.draw("id", site, live);
}

export function rememberedFlag(port: Port, topic: string, live: boolean): boolean {
  return remembered(port, topic, Number(live)) === 1;
}
