import { option } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import { counted } from "../base/quantities.js";
import type { InputDifference } from "./effects.js";

/** Why replay could not go on. Plain data, since it travels from the agent's process to the launcher. */
export type Drift = { session: string } & DriftDetail & Causes;

export interface Causes {
  /** The files and variables that were not as recorded, likeliest cause first. */
  inputs?: ChangedInput[];
  /** How many more there are. */
  moreInputs?: number;
}

export interface ChangedInput extends Omit<InputDifference, "clues"> {
  /** Whether what changed in it shows in the difference. */
  likely: boolean;
}

export interface NamedStep {
  step: number;
  call: string;
}

export type DriftDetail =
  /** The agent made a call that differs from the step that was due. */
  | {
      reason: "mismatch";
      step: number;
      expected: string;
      actual: string;
      difference?: ShownDifference;
      /** The first unused step, and the one that is most like the call, where those are not `step`. */
      next?: NamedStep;
      similar?: NamedStep;
    }
  /** Every step matched, and `count` recorded lines were not printed again. `step` is the number of steps. */
  | { reason: "output"; step: number; count: number; difference: ShownDifference }
  /** The agent made a call after all the recorded ones. */
  | { reason: "extra"; step: number; actual: string }
  /** The agent went past the point where the recording was cut off. */
  | { reason: "ended"; step: number; actual: string }
  /** The agent waited for more of a call than was recorded. */
  | { reason: "partial"; step: number; expected: string; outcome: string }
  /** The agent ended, or stopped to wait, without making a recorded call. */
  | { reason: "unused"; step: number; expected: string; count: number }
  /** The agent aborted a call whose answer it had waited for when recording. */
  | { reason: "abandoned"; step: number; expected: string }
  /** The agent tried a connection that is not captured. */
  | { reason: "blocked"; step: number; address: string }
  /** The agent was about to do something that the session cannot stand in for. `why` is a clause, with no full stop. */
  | { reason: "effect"; step: number; actual: string; why: string }
  /** After a fork, the agent made a tool or HTTP call that the parent did not. `step` is the fork step. */
  | { reason: "toolMiss"; step: number; actual: string }
  | { reason: "cannotGoLive"; step: number; message: string; next?: string; isOverBudget?: true }
  | { reason: "unservable"; step: number; expected: string; problem: string };

/** Both sides as text, cut down to the part around the difference. A side that lacks the path is absent. */
export interface ShownDifference {
  path: string;
  expected?: string;
  actual?: string;
  hint?: IgnoreHint;
}

/** The replay option that would let a difference pass. */
export interface IgnoreHint {
  looksLike: string;
  option: "ignore" | "ignorePattern" | "ignoreHeader";
  value: string;
}

export function driftHeadline(drift: Drift): string {
  switch (drift.reason) {
    case "mismatch":
      return drift.expected === drift.actual
        ? `Drift at step ${drift.step}: the request to ${drift.expected} is not the recorded one.`
        : `Drift at step ${drift.step}: expected ${drift.expected}, and the agent called ${drift.actual}.`;
    case "output":
      return `Drift in the output: ${counted(drift.count, "recorded line")} ${drift.count === 1 ? "is" : "are"} missing or changed.`;
    case "extra":
      return `Drift at step ${drift.step}: the agent called ${drift.actual}, and no recorded call is left to answer it.`;
    case "ended":
      return `The recording ends there: it was cut off, unsealed, before step ${drift.step} (${drift.actual}) finished.`;
    case "partial":
      return `Drift at step ${drift.step}: the agent waits for more of ${drift.expected}, and the recording ends there (the call was ${drift.outcome}).`;
    case "unused":
      return `Drift at step ${drift.step}: the agent never called ${drift.expected} (${drift.count} recorded ${drift.count === 1 ? "step" : "steps"} left unused).`;
    case "abandoned":
      return `Drift at step ${drift.step}: the agent aborted ${drift.expected}, and when recording it waited for the answer.`;
    case "blocked":
      return `Replay blocked a connection to ${drift.address}. If it is a client that was made before rewind-otel was loaded, import rewind-otel/register first. To let it through, add the host to allowHosts.`;
    case "effect":
      return `The run was stopped before ${drift.actual}, which cannot be served: ${drift.why}. To let it run for real, add ${option("runEffects", true)}.`;
    case "toolMiss":
      return `The fork stopped at ${drift.actual}, a call that the parent did not make. To go on, add ${option("toolMiss", "live")} (it runs for real) or ${option("toolMiss", "stub")}.`;
    case "cannotGoLive":
      return drift.message;
    case "unservable":
      return `Step ${drift.step} (${drift.expected}) cannot be served: ${drift.problem}.`;
  }
}

export function differenceOf(drift: Drift): ShownDifference | undefined {
  return "difference" in drift ? drift.difference : undefined;
}

const HOW = { changed: "has changed", added: "is new", redacted: "is missing, and was served with placeholders" };

export function describeInput({ kind, name, how }: Omit<ChangedInput, "likely">): string {
  return `the ${kind} ${name.replace(/^\.\//, "")} ${HOW[how]}`;
}

/** What else is known of a drift's place and cause, as sentences. */
export function driftNotes(drift: Drift): string[] {
  const { next, similar } = drift.reason === "mismatch" ? drift : {};
  const { inputs = [], moreInputs } = drift;
  const listed = (likely: boolean) => inputs.filter((input) => input.likely === likely).map(describeInput);
  const causes = listed(true);
  const others = [...listed(false), ...(moreInputs ? [`and ${moreInputs} more`] : [])];
  return [
    next && `The step expected next was step ${next.step} (${next.call}).`,
    similar && `The call is most like step ${similar.step} (${similar.call}).`,
    causes.length > 0 && `Likely cause: ${causes.join("; ")}.`,
    others.length > 0 && `${causes.length > 0 ? "Also, since" : "Since"} the recording: ${others.join("; ")}.`,
  ].filter((note) => typeof note === "string");
}

/** The agent no longer does what was recorded, as opposed to the stored history being broken. */
export class DriftError extends RewindError {
  override name = "DriftError";
  /** How to name the session in a command. Default: its id. */
  selector: string | undefined;
  /** The number of the step that was due. */
  readonly step: number;
  /** Where the request differs, as a JSON path. */
  readonly path: string | undefined;

  constructor(readonly drift: Drift) {
    const difference = differenceOf(drift);
    const place = difference ? [`It differs at ${difference.path}.`] : [];
    super("DRIFT", [driftHeadline(drift), ...place, ...driftNotes(drift)].join(" "));
    this.step = drift.step;
    this.path = difference?.path;
  }
}
