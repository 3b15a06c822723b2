/** The decisions that end a loop. After any other string, the loop goes on. */
export const TERMINAL_DECISIONS = Object.freeze(["stop", "pick-winner", "fail", "done"] as const);
export type TerminalDecision = (typeof TERMINAL_DECISIONS)[number];

type Awaitable<T> = T | PromiseLike<T>;

export interface Verdict {
  valid: boolean;
  /** Higher is better. Without one, an attempt ranks below all that have one. */
  score?: number;
}

export interface Attempt<Task, Output, V extends Verdict = Verdict> {
  /** Both count from 0, in the order planned. */
  index: number;
  round: number;
  task: Task;
  output: Output | undefined;
  /** Undefined when there is an `error`. */
  verdict: V | undefined;
  /** What the worker or `validate` threw, a `TimeoutError`, or the reason for the abort. */
  error: Error | undefined;
  /** Set when `dispose` failed. The attempt's verdict stands. */
  disposeError?: Error;
}

export interface Driver<Task, Output, Decision extends string = string, V extends Verdict = Verdict> {
  /** Only a label for the spans. */
  name?: string;
  /** This round's tasks. None ends the loop. */
  plan(task: Task, history: readonly Attempt<Task, Output, V>[]): Awaitable<readonly Task[]>;
  /** Asked after each round, and once more after an empty plan. */
  decide(history: readonly Attempt<Task, Output, V>[]): Awaitable<Decision>;
}

type Work<Task, Output> = (task: Task, context: { signal: AbortSignal }) => Awaitable<Output>;

export interface WorkerInstance<Task, Output> {
  run: Work<Task, Output>;
  dispose?(): unknown;
}

/** With `create`, each attempt gets an instance of its own, which is disposed of however the attempt ends. */
export type Worker<Task, Output> =
  Work<Task, Output> | { create(context: { signal: AbortSignal }): Awaitable<WorkerInstance<Task, Output>> };

export interface LoopOptions<Task, Output, Decision extends string = string, V extends Verdict = Verdict> {
  task: Task;
  driver: Driver<Task, Output, Decision, V>;
  worker: Worker<Task, Output>;
  /** Default: every output is valid. */
  validate?(output: Output, context: { task: Task; signal: AbortSignal }): Awaitable<V>;
  /** The most attempts, over all rounds. Default: 10. */
  maxIterations?: number;
  /** Attempts at a time. Default: 4. */
  maxConcurrency?: number;
  /** For each attempt, from `create` to its verdict. Default: no limit. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export type LoopStopReason = "decision" | "empty-plan" | "max-iterations" | "aborted";

export interface LoopResult<Task, Output, Decision extends string = string, V extends Verdict = Verdict> {
  /** The driver's last decision. Undefined if the loop was aborted before the first. */
  decision: Decision | undefined;
  stopReason: LoopStopReason;
  iterations: Attempt<Task, Output, V>[];
  /** The valid attempt with the highest score, and the earliest of equals. */
  winner: (Attempt<Task, Output, V> & { output: Output; verdict: V }) | undefined;
}
