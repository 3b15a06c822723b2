/** The options and results of `Replay`'s methods. */
import type { BlameRequest } from "../explore/blame/blame.js";
import type { Edits, LiveOptions } from "../explore/edits.js";
import type { Stopped } from "../explore/fork.js";
import type { Goal } from "../explore/goals.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import type { SearchRequest } from "../explore/search/search.js";
import type { SearchTuning } from "../explore/search/search-settings.js";
import type { StrategyName } from "../explore/search/strategies.js";
import type { Trace } from "../explore/trace.js";

export interface ReplayRunOptions {
  /** Keep the recorded pace. Default: no waiting. */
  realtime?: boolean;
  /** In a fork, accept an edited request only as it was sent, which shows that the fix is in the code. Default: false. */
  sentOnly?: boolean;
}

/** What every call that goes live from a session takes. */
export interface GoLiveOptions<Harness> extends LiveOptions {
  /** Runs on from the fork step. With none, only that one call is sent again. */
  harness?: Harness;
  /** Another SDK client for the live calls. */
  client?: object;
}

export interface ForkOptions<Harness> extends GoLiveOptions<Harness> {
  atStep?: number;
  site?: string;
  overrides?: Edits;
  goal?: Goal;
  /** The child's id. Default: the date and time. */
  id?: string;
  /** Where the child is saved. Default: the preset's store. */
  store?: string;
}

export interface ForkResult<Result> {
  sessionId: string;
  path: string;
  /** The harness's result. Undefined with no harness, or when the fork was stopped. */
  result: Result | undefined;
  /** Null when no goal was given. */
  reachedGoal: boolean | null;
  tokensSpent: number;
  costUsd: number | null;
  divergedAtStep: number | null;
  /** Set when it stopped at a tool or HTTP call that the parent did not make. */
  stopped: Stopped | null;
  trace: Trace;
}

export interface SearchOptions<Harness, Result = unknown>
  extends GoLiveOptions<Harness>,
    SearchTuning,
    Pick<SearchRequest, "actions" | "signal" | "onProgress"> {
  atStep?: number;
  site?: string;
  score?: Scorer<Result>;
  /** Scores 1 or 0. With `score` too, that scores the rollouts which meet the goal. */
  goal?: Goal;
  /** Default: `ucb`. */
  strategy?: StrategyName;
  /** The id of a search to go on with. Its rollouts count against the budget, and none is run again. */
  resume?: string;
}

export interface BlameOptions<Harness, Result = unknown> extends GoLiveOptions<Harness>, BlameRequest<Result> {
  /** Runs on from each step that is tried. */
  harness: Harness;
}
