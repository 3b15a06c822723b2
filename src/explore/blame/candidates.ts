import { RewindError } from "../../base/errors.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";

/**
 * The steps that can be blamed: the agent's own model calls. Any other step would be served as it was, so a fork there
 * is one at the next model call. A fork inside a tool would run that tool's code again, which nobody asked for.
 */
export function blamableSteps({ id, tracks }: Session): Step[] {
  const steps = tracks.flatMap((track) => (track.facts.insideTool ? [] : track.steps.filter(isOwnModelCall)));
  if (steps.length > 0) return steps.sort((a, b) => a.step - b.step);
  throw new RewindError("BAD_INPUT", `Session "${id}" has no model call outside a tool, so no step can be blamed.`, {
    next: { operation: "inspect", input: { session: id } },
  });
}

/** A GET only polls for the answer to an earlier call. */
function isOwnModelCall({ kind, within, payload }: Step): boolean {
  return kind === "model" && within === undefined && payload?.http?.method !== "GET";
}
