import { setMaxListeners } from "node:events";
import { ConfigurationError } from "../../base/errors.js";
import { currentScope } from "../../engine/scope.js";
import { type AttemptSettings, runAttempt } from "./attempt.js";
import { nextLoopNumber } from "./deadline.js";
import { inLoopSpan, type SpanNotes } from "./loop-span.js";
import {
  type Attempt,
  type LoopOptions,
  type LoopResult,
  type LoopStopReason,
  TERMINAL_DECISIONS,
  type Verdict,
} from "./loop-types.js";
import { untilAborted } from "./until-aborted.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Plans a round of tasks, runs each on a fresh worker, validates the outputs and asks the driver what next, until it
 * says to stop. A failed attempt is part of the result; an error from `plan` or `decide` is thrown.
 */
export async function runLoop<Task, Output, Decision extends string = string, V extends Verdict = Verdict>(
  options: LoopOptions<Task, Output, Decision, V>,
): Promise<LoopResult<Task, Output, Decision, V>> {
  checkOptions(options);
  const stopper = new AbortController();
  // Each running attempt listens, and Node would warn of more than ten.
  setMaxListeners(0, stopper.signal);
  const onAbort = () => stopper.abort(options.signal?.reason);
  if (options.signal?.aborted) onAbort();
  options.signal?.addEventListener("abort", onAbort);
  try {
    return await new Loop(options, stopper.signal).run();
  } finally {
    options.signal?.removeEventListener("abort", onAbort);
  }
}

class Loop<Task, Output, Decision extends string, V extends Verdict> {
  private readonly iterations: Attempt<Task, Output, V>[] = [];
  private readonly settings: AttemptSettings<Task, Output, V>;
  private decision: Decision | undefined;

  constructor(
    private readonly options: LoopOptions<Task, Output, Decision, V>,
    private readonly signal: AbortSignal,
  ) {
    this.settings = { ...options, signal, loopNumber: nextLoopNumber() };
  }

  run(): Promise<LoopResult<Task, Output, Decision, V>> {
    const notes: SpanNotes = {};
    return inLoopSpan(`loop ${this.options.driver.name ?? ""}`.trim(), notes, async () => {
      const stopReason = await this.playRounds();
      const { decision, iterations } = this;
      const winner = winnerOf(iterations);
      Object.assign(notes, { decision, stop_reason: stopReason, winner: winner?.index });
      return { decision, stopReason, iterations, winner };
    });
  }

  private async playRounds(): Promise<LoopStopReason> {
    try {
      for (let round = 0; ; round++) {
        this.signal.throwIfAborted();
        const notes: SpanNotes = { round };
        const stopReason = await inLoopSpan(`round ${round}`, notes, () => this.playRound(round, notes));
        if (stopReason) return stopReason;
      }
    } catch (error) {
      if (this.signal.aborted && error === this.signal.reason) return "aborted";
      throw error;
    }
  }

  private async playRound(round: number, notes: SpanNotes): Promise<LoopStopReason | undefined> {
    const { task, driver, maxIterations = 10 } = this.options;
    const tasks = await untilAborted(this.signal, () => driver.plan(task, [...this.iterations]));
    if (!Array.isArray(tasks)) throw new ConfigurationError("driver.plan must give an array of tasks, or [] to stop.");
    await this.attemptAll(tasks.slice(0, maxIterations - this.iterations.length), round);
    // To an attempt, drift is one more error. Going on would only repeat it.
    const drift = currentScope()?.run.drift;
    if (drift) throw drift;

    const decision = await untilAborted(this.signal, () => driver.decide([...this.iterations]));
    if (typeof decision !== "string") throw new ConfigurationError('driver.decide must give a word, such as "done".');
    this.decision = decision;
    notes.decision = decision;
    if (tasks.length === 0) return "empty-plan";
    if (TERMINAL_DECISIONS.some((word) => word === decision)) return "decision";
    return this.iterations.length >= maxIterations ? "max-iterations" : undefined;
  }

  /** The history is in the order planned, so that it does not hang on which attempt was quickest. */
  private async attemptAll(tasks: Task[], round: number): Promise<void> {
    const { maxConcurrency = 4 } = this.options;
    const first = this.iterations.length;
    const queue = tasks.entries();
    const lane = async () => {
      for (const [offset, task] of queue) {
        if (this.signal.aborted) return;
        this.iterations[first + offset] = await this.attempt(first + offset, round, task);
      }
    };
    await Promise.all(Array.from({ length: Math.min(maxConcurrency, tasks.length) }, lane));
  }

  private attempt(index: number, round: number, task: Task): Promise<Attempt<Task, Output, V>> {
    const notes: SpanNotes = { round, attempt: index };
    return inLoopSpan(`attempt ${index}`, notes, async () => {
      const attempt = await runAttempt({ index, round, task }, this.settings);
      const { verdict, error } = attempt;
      const score = Number.isFinite(verdict?.score) ? verdict?.score : undefined;
      Object.assign(notes, { valid: verdict && Number(verdict.valid), score, error: error?.message });
      return attempt;
    });
  }
}

function winnerOf<Task, Output, V extends Verdict>(attempts: Attempt<Task, Output, V>[]) {
  const scoreOf = ({ verdict }: Attempt<Task, Output, V>) => verdict?.score ?? -Infinity;
  let best: Attempt<Task, Output, V> | undefined;
  for (const attempt of attempts) {
    if (attempt.verdict?.valid && (!best || scoreOf(attempt) > scoreOf(best))) best = attempt;
  }
  return best as LoopResult<Task, Output, string, V>["winner"];
}

function checkOptions<Task, Output>(options: LoopOptions<Task, Output, string, Verdict>): void {
  const { driver, worker, validate, maxIterations, maxConcurrency, timeoutMs } = options;
  if (typeof driver?.plan !== "function" || typeof driver.decide !== "function") {
    throw new ConfigurationError("runLoop needs a driver with plan(task, history) and decide(history).");
  }
  if (typeof worker !== "function" && typeof worker?.create !== "function") {
    throw new ConfigurationError("runLoop needs a worker: a function, or an object with create().");
  }
  if (validate !== undefined && typeof validate !== "function") {
    throw new ConfigurationError("validate must be a function that gives { valid, score }.");
  }
  for (const [name, value] of Object.entries({ maxIterations, maxConcurrency })) {
    if (value === undefined || (Number.isInteger(value) && value > 0)) continue;
    throw new ConfigurationError(`${name} must be a whole number, from 1.`);
  }
  if (timeoutMs !== undefined && !(timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS)) {
    throw new ConfigurationError(`timeoutMs must be above 0, and at most ${LONGEST_TIMER_MS}.`);
  }
}
