import type { Scope } from "../../engine/scope.js";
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

/** Gives `live` when recording, and on replay what was live then. It goes in the journal, since it is no step. */
export function remembered<Value extends DrawValue>(scope: Scope, topic: string, live: Value): Value {
  const asker = { packageName: STDIN_NOTES + topic, lines: [], lineExists: () => true };
  return scope.run.entropy?.draw("id", asker, scope, live) ?? live;
}

export function rememberedFlag(scope: Scope, topic: string, live: boolean): boolean {
  return remembered(scope, topic, Number(live)) === 1;
}

export function rememberedDevice(scope: Scope, { terminal, onScreen }: Device): Device {
  return {
    terminal: rememberedFlag(scope, "terminal", terminal),
    onScreen: rememberedFlag(scope, "screen", onScreen),
  };
}
