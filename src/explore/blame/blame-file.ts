import type { Store } from "../../../exporters/stores/store.js";
import { RewindError } from "../../base/errors.js";
import { isObject, parseJson } from "../../base/json.js";
import type { BudgetLimits, BudgetStop, Cost } from "../budget.js";
import type { Interval } from "../interval.js";

export const BLAME_FOLDER = "blames";

/** The last two are unknown: they count neither for a step nor against it. */
export type RolloutOutcome = "reached" | "missed" | "tool-miss" | "error";

export interface BlameRollout {
  step: number;
  outcome: RolloutOutcome;
  /** Null when it left no child session. */
  sessionId: string | null;
  error?: string;
}

/** A step that was tried. */
export interface BlameStep {
  step: number;
  /** The rollouts from it whose outcome is known. */
  samples: number;
  successes: number;
  unknown: number;
  /** Null with no samples. */
  chance: number | null;
  /** Wilson's 95% interval for the chance. */
  interval: Interval;
}

/** `step` is null for the possibility that no step has a good chance. */
export interface Suspect {
  step: number | null;
  probability: number;
}

export interface Finding {
  /** `never`: the chance is low from the first step on. `weak`: the evidence does not settle it. */
  verdict: "found" | "never" | "weak";
  /** The last step from which the goal was still within reach. Null unless the verdict is `found`. */
  step: number | null;
  /** The likeliest first, and as many as hold 95% of the probability, up to five. */
  suspects: Suspect[];
  /** Set when the rollouts that stopped at a tool miss would change the answer, had they succeeded. */
  hangsOnToolMisses: boolean;
  steps: BlameStep[];
}

/** `unusable`: most rollouts had no known outcome. */
export type BlameStop = "settled" | "unusable" | "interrupted" | "error" | BudgetStop;

/** `blames/<id>.json`, which is saved after each rollout. */
export interface BlameFile extends Finding, Cost {
  version: 1;
  id: string;
  /** The id of the session that missed its goal. */
  session: string;
  createdAt: string;
  /** Every step that could have been named, tried or not. */
  candidates: number[];
  /** Null while it runs, or if it was killed. */
  stoppedReason: BlameStop | null;
  budget: BudgetLimits;
  /** In the order they ended. */
  rollouts: BlameRollout[];
}

function blameFileName(id: string): string {
  return `${BLAME_FOLDER}/${id}.json`;
}

export function saveBlame({ documents }: Store, blame: BlameFile): Promise<void> {
  return documents.write(blameFileName(blame.id), `${JSON.stringify(blame, null, 2)}\n`);
}

/** Nothing when there is none with this id. */
export async function readBlame({ documents }: Store, id: string): Promise<BlameFile | undefined> {
  const text = await documents.read(blameFileName(id));
  if (text === undefined) return undefined;
  const blame = parseJson(text.replace(/^\uFEFF/, ""));
  if (isBlameFile(blame)) return blame;
  throw new RewindError("BAD_INPUT", `${blameFileName(id)} is damaged, or was written by a newer version.`);
}

function isBlameFile(value: unknown): value is BlameFile {
  if (!isObject(value) || value.version !== 1 || typeof value.session !== "string") return false;
  const lists = [value.steps, value.suspects, value.rollouts];
  return Array.isArray(value.candidates) && lists.every((list) => Array.isArray(list) && list.every(isObject));
}
