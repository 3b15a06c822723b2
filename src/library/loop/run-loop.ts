import { setMaxListeners } from "node:events";
import { assertConfig } from "../../base/assertions.js";
import { currentScope } from "../../engine/scope.js";
import { type AnyAttempt, type Loop, runAttempt, untilAborted } from "./attempt.js";
import { inLoopSpan, nextLoopNumber } from "./in-run.js";
import { type LoopOptions, type LoopResult, TERMINAL_DECISIONS, type Verdict } from "./loop-types.js";

const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Plans a round of tasks, runs each on a fresh worker, validates the outputs and asks the driver what next, until it
 * says to stop. A failed attempt is part of the result; an error from `plan` or `decide` is thrown.
 */
export async function runLoop<Task, Output, Decision extends string = string, V extends Verdict = Verdict>(
  options: LoopOptions<Task, Output, Decision, V>,
): Promise<LoopResult<Task, Output, Decision, V>> {
  checkOptions(options);
  // Not `AbortSignal.any`, which on Node 20 lets a timeout signal be garbage-collected before it fires.
  const controller = new AbortController();
  const { signal } = controller;
  // Each running attempt listens, and Node would warn of more than ten listeners.
  setMaxListeners(0, signal);
  const onAbort = () => controller.abort(options.signal?.reason);
  if (options.signal?.aborted) onAbort();
  options.signal?.addEventListener("abort", onAbort);
  const loop = { ...options, signal, number: nextLoopNumber(), iterations: [] } as Loop;
  return inLoopSpan(`loop ${loop.driver.name ?? ""}`.trim(), async (attributes) => {
    const stopReason = await runRounds(loop).catch((error) => {
      if (signal.aborted && error === signal.reason) return "aborted";
      throw error;
    });
    const { decision, iterations } = loop;
    const winner = winnerOf(iterations);
    Object.assign(attributes, { decision, stop_reason: stopReason, winner: winner?.index });
    return { decision, stopReason, iterations, winner } as LoopResult<Task, Output, Decision, V>;
  }).finally(() => options.signal?.removeEventListener("abort", onAbort));
}

async function runRounds(loop: Loop) {
  const { task, driver, signal, iterations, maxIterations = 10 } = loop;
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    const stopReason = await inLoopSpan(`round ${round}`, async (attributes) => {
      attributes.round = round;
      const tasks = await untilAborted(signal, () => driver.plan(task, [...iterations]));
      assertConfig(Array.isArray(tasks), "driver.plan must give an array of tasks, or [] to stop.");
      await attemptAll(loop, tasks.slice(0, maxIterations - iterations.length), round);
      // An attempt catches drift like any other error, and another round would only repeat it.
      const drift = currentScope()?.run.drift;
      if (drift) throw drift;

      const decision = await untilAborted(signal, () => driver.decide([...iterations]));
      assertConfig(typeof decision === "string", 'driver.decide must give a word, such as "done".');
      loop.decision = decision;
      attributes.decision = decision;
      if (tasks.length === 0) return "empty-plan";
      if (TERMINAL_DECISIONS.some((word) => word === decision)) return "decision";
      return iterations.length >= maxIterations ? "max-iterations" : undefined;
    });
    if (stopReason) return stopReason;
  }
}

/** The history is in the order planned, so that it does not depend on which attempt was quickest. */
async function attemptAll(loop: Loop, tasks: unknown[], round: number): Promise<void> {
  const { signal, iterations, maxConcurrency = 4 } = loop;
  const first = iterations.length;
  const queue = tasks.entries();
  const drainQueue = async () => {
    for (const [offset, task] of queue) {
      if (signal.aborted) return;
      const index = first + offset;
      iterations[index] = await inLoopSpan(`attempt ${index}`, async (attributes) => {
        const attempt = await runAttempt({ index, round, task }, loop);
        const { verdict, error } = attempt;
        const score = Number.isFinite(verdict?.score) ? verdict?.score : undefined;
        const valid = verdict && Number(verdict.valid);
        Object.assign(attributes, { round, attempt: index, valid, score, error: error?.message });
        return attempt;
      });
    }
  };
  await Promise.all(Array.from({ length: Math.min(maxConcurrency, tasks.length) }, drainQueue));
}

function winnerOf(attempts: AnyAttempt[]): AnyAttempt | undefined {
  const scoreOf = ({ verdict }: AnyAttempt) => verdict?.score ?? -Infinity;
  const valid = attempts.filter(({ verdict }) => verdict?.valid);
  return valid.reduce((best, attempt) => (scoreOf(attempt) > scoreOf(best) ? attempt : best), valid[0] as AnyAttempt);
}

function checkOptions<Task, Output>(options: LoopOptions<Task, Output>): void {
  const { driver, worker, validate = () => {}, maxIterations, maxConcurrency, timeoutMs = 1 } = options;
  const isDriver = typeof driver?.plan === "function" && typeof driver.decide === "function";
  assertConfig(isDriver, "runLoop needs a driver with plan(task, history) and decide(history).");
  const isWorker = typeof worker === "function" || typeof worker?.create === "function";
  assertConfig(isWorker, "runLoop needs a worker: a function, or an object with create().");
  assertConfig(typeof validate === "function", "validate must be a function that gives { valid, score }.");
  for (const [name, value = 1] of Object.entries({ maxIterations, maxConcurrency })) {
    assertConfig(Number.isInteger(value) && value > 0, `${name} must be a whole number, from 1.`);
  }
  assertConfig(timeoutMs > 0 && timeoutMs <= MAX_TIMER_MS, `timeoutMs must be above 0, and at most ${MAX_TIMER_MS}.`);
}
