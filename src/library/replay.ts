import { tellUser } from "../base/tell-user.js";
import type { BlameRequest } from "../explore/blame/blame.js";
import type { BlameFile } from "../explore/blame/blame-file.js";
import type { Edits } from "../explore/edits.js";
import type { Forked } from "../explore/fork/fork.js";
import type { Stopped } from "../explore/fork/stopped.js";
import { stoppedError } from "../explore/fork/stopped.js";
import { type Goal, goalTest } from "../explore/goals.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import type { SearchRequest } from "../explore/search/search.js";
import type { SearchFile } from "../explore/search/search-file.js";
import type { SearchTuning } from "../explore/search/search-settings.js";
import type { StrategyName } from "../explore/search/strategies.js";
import type { Trace } from "../explore/trace.js";
import { eventsOf, type RunEvent } from "../inspect/events.js";
import type { ForkOutput } from "../operations/fork.js";
import { runOperation } from "../operations/operation.js";
import type { Adjustment } from "../providers/settings.js";
import { functionRunner, type Work } from "../runners/function/function-runner.js";
import { driftError } from "../runners/judge-run.js";
import { replaySession } from "../runners/run-session.js";
import type { Session } from "../session/session.js";
import { type GoLiveOptions, liveContextOf, liveInputOf, type ReplayHost, refuseCommands } from "./go-live.js";
import { bindHarness } from "./harness/context.js";
import type { Runnable, Tools } from "./harness/define.js";
import type { AnyModel } from "./presets/model-types.js";
import type { RunSettings } from "./run-options.js";

export interface ReplayRunOptions {
  /** Keep the recorded pace. Default: no waiting. */
  realtime?: boolean;
  /** In a fork, accept an edited request only as it was sent, which shows that the fix is in the code. Default: false. */
  sentOnly?: boolean;
  /** Run only this turn, counted from 1. Default: all. */
  turn?: number;
}

export interface ForkOptions<Harness> extends GoLiveOptions<Harness> {
  atStep?: number;
  site?: string;
  /** A server's turn, counted from 1, in place of a step. */
  turn?: number;
  overrides?: Edits;
  goal?: Goal;
  /** The child's id. Default: the date and time. */
  id?: string;
  /** Where the child is saved. Default: the preset's store. */
  store?: string;
  /** Cancels the fork, and a live call that is under way. The child keeps what it has. */
  signal?: AbortSignal;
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
  /** What was changed in the live requests besides the overrides, so that their target would take them. */
  adjustments: Adjustment[];
  /** Set when it stopped at a tool or HTTP call that the parent did not make, or was cancelled. */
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
  /** The id of a blame to go on with, a prefix of it, or `latest`. Its rollouts count against the budget. */
  resume?: string;
}

/** A verified session. */
export class Replay<T extends Tools = Tools, Model = AnyModel> {
  readonly id: string;
  readonly #session: Session;
  readonly #host: ReplayHost;

  constructor(session: Session, host: ReplayHost) {
    this.id = session.id;
    this.#session = session;
    this.#host = host;
  }

  events(): RunEvent[] {
    return eventsOf(this.#session.steps, this.#host.settings.serializers);
  }

  /** Runs the harness offline, once for each recorded turn, and gives its last result. */
  async run<Result, Input = unknown>(
    harness: Runnable<T, Model, Result, Input>,
    options?: ReplayRunOptions,
  ): Promise<Awaited<Result>> {
    const { models, tools, settings } = this.#host;
    const work = bindHarness(harness, await models(false), tools);
    return (await replayRun(this.#session, work, { ...settings, ...options })) as Awaited<Result>;
  }

  /** Serves the past, applies `overrides` at one step, and lets the harness run on live. Saves a child session. */
  async fork<Result = undefined, Input = unknown>(
    options: ForkOptions<Runnable<T, Model, Result, Input>>,
  ): Promise<ForkResult<Awaited<Result>>> {
    const { atStep: step, site, turn, overrides: edits, goal, id, store: out } = options;
    const meetsGoal = goal && goalTest(goal);
    const input = { ...this.#input(options), step, site, turn, edits, id, out };
    const { fork } = await import("../operations/fork.js");
    const done = (await runOperation(fork, input, await this.#context(options))) as ForkOutput;
    // The goal is tested last, since on a failed run it might throw and hide the real error.
    refuseFailed(done.details.forked);
    const { trace } = done.details.forked;
    const reachedGoal = (await meetsGoal?.(trace)) ?? null;
    const { path, tokensSpent, costUsd, divergedAtStep, adjustments, stopped } = done;
    const result = trace.result as Awaited<Result>;
    return {
      sessionId: done.id,
      path,
      result,
      reachedGoal,
      tokensSpent,
      costUsd,
      divergedAtStep,
      adjustments,
      stopped,
      trace,
    };
  }

  /** Forks many times, with each of `actions`, and ranks them by their scores. Every rollout is a child session. */
  async search<Result = undefined, Input = unknown>(
    options: SearchOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>>,
  ): Promise<SearchFile> {
    // A saved goal is never used here, because a `RegExp` in it was saved as text.
    const { atStep: step, site, actions, goal = null, resume } = options;
    const input = { ...this.#input(options), step, site, actions, goal, resume, tuning: options };
    const { search } = await import("../operations/search.js");
    return (await runOperation(search, input, await this.#context(options))) as SearchFile;
  }

  /** Asks the model again from some of the steps, and names the last one from which the goal was within reach. */
  async blame<Result, Input = unknown>(
    options: BlameOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>>,
  ): Promise<BlameFile> {
    // As in a search, a saved goal is never used.
    const { goal = null, budget, resume } = options;
    const input = { ...this.#input(options), goal, budget, resume };
    const { blame } = await import("../operations/blame.js");
    return (await runOperation(blame, input, await this.#context(options))) as BlameFile;
  }

  #input(options: GoLiveOptions<unknown>) {
    return { session: this.id, ...liveInputOf(this.#host, options) };
  }

  #context(options: Parameters<typeof liveContextOf>[1]) {
    return liveContextOf(this.#host, options, this.#session);
  }
}

/** Calls `work` for each turn of the session, offline, and gives what the last call gave or throws what it threw. */
export async function replayRun(session: Session, work: Work, settings: RunSettings & ReplayRunOptions) {
  refuseCommands(session);
  const request = { ...settings, notify: tellUser };
  const { outcome, verdict } = await replaySession(functionRunner(work, settings), session, request);
  if ("drift" in verdict) throw driftError(verdict.drift, session, outcome);
  if (outcome.thrown) throw outcome.thrown.error;
  return outcome.result;
}

/** The child is saved either way. What the harness threw comes out as it is, as from `recordRun`. */
function refuseFailed({ stopped, run, child }: Forked): void {
  if (stopped?.reason === "tool-miss" || stopped?.reason === "interrupted") return;
  if (run.thrown && !run.drift) throw run.thrown.error;
  if (stopped) throw stoppedError(stopped, child.id);
}
