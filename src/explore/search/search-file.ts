import * as z from "zod";
import type { BudgetLimits, BudgetStop, Cost } from "../budget.js";
import type { Edits } from "../edits.js";
import { ResultFiles } from "../result-files.js";
import type { RunningIn, Setup } from "../resuming.js";
import type { Interval } from "../statistics.js";

/** One thing to try. */
export interface Action {
  id: string;
  /** Default: the id. */
  label?: string;
  /** With none, the step is simply asked again. */
  overrides?: Edits;
  /** How promising it is beside the others, as a weight above 0. Default: 1. */
  prior?: number;
  /** A step of the parent node's session, or `next` for the model step after the parent node's own. */
  atStep?: number | "next";
  /** The first step at this site, from the parent node's step on. */
  site?: string;
}

/** `unknown` stopped at a tool miss or a blocked connection. Only `scored` and `failed` are evidence about the actions. */
export type NodeStatus = "running" | "scored" | "failed" | "unknown" | "interrupted";

/** One rollout: one fork and one score. Its cost includes the judge's. */
export interface SearchNode extends Cost {
  /** Its place in `nodes`. */
  id: number;
  /** A node with all of these actions but the last. Null at depth 1. */
  parent: number | null;
  /** The ids of the actions, in the order they were stacked. */
  actions: string[];
  label: string;
  depth: number;
  /** The session that was forked, and where. */
  forkedFrom: { id: string; step: number };
  /** The child. Null when the fork left none. */
  sessionId: string | null;
  status: NodeStatus;
  score: number | null;
  /** The scorer's own words. */
  reason: string | null;
  error: string | null;
  /** The start of the last model answer. */
  preview: string;
  /** The sessions that hold the judge's calls. */
  judgeSessionIds: string[];
}

/** All the rollouts of one stack of actions. */
export interface Ranked {
  actions: string[];
  label: string;
  /** Scored and failed rollouts. A failed one counts as the lowest score. */
  samples: number;
  failed: number;
  unknown: number;
  /** The mean, and its 95% interval. Null with no samples. */
  score: number | null;
  interval: Interval | null;
  tokensSpent: number;
  /** The child with the highest score. */
  sessionId: string | null;
}

export type SearchStop = BudgetStop | "stop-score" | "exhausted" | "interrupted" | "error";

export interface SearchDiagnostic {
  code: "weak-evidence" | "no-success" | "tool-miss" | "failed-rollouts" | "untried" | "over-budget" | "no-usage";
  message: string;
}

/** `<store>/searches/<id>.json`. Its texts are redacted by the session's rules. */
export interface SearchFile extends Cost {
  version: 1;
  id: string;
  createdAt: string;
  parent: { id: string; step: number };
  strategy: string;
  seed: number;
  budget: BudgetLimits & { maxDepth: number; stopScore?: number; beamWidth?: number; exploration?: number };
  setup: Setup;
  /** Every action that was offered. */
  actions: Action[];
  /** Null while it runs, and after its process was killed. */
  stoppedReason: SearchStop | null;
  runningIn?: RunningIn;
  /** The first of `ranking`, if any rollout was scored. */
  best: (Ranked & { score: number; sessionId: string }) | null;
  /** Best first. */
  ranking: Ranked[];
  nodes: SearchNode[];
  diagnostics: SearchDiagnostic[];
}

const ANY_OBJECT = z.object({});
const STACK = z.object({ actions: z.array(z.string()), label: z.string() });
const NUMBER_OR_NULL = z.number().nullable();
const WHOLE_SEARCH = z.object({
  parent: ANY_OBJECT,
  budget: ANY_OBJECT,
  setup: ANY_OBJECT,
  actions: z.array(z.object({ id: z.string() })),
  nodes: z.array(
    STACK.extend({ forkedFrom: ANY_OBJECT, tokensSpent: z.number(), score: NUMBER_OR_NULL, costUsd: NUMBER_OR_NULL }),
  ),
  ranking: z.array(STACK),
  diagnostics: z.array(z.object({ message: z.string() })),
});

export const SEARCHES = new ResultFiles<SearchFile>("searches", "search", WHOLE_SEARCH);
