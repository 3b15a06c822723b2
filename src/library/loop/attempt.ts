import { assertInput } from "../../base/assertions.js";
import { messageOf } from "../../base/errors.js";
import { warnUser } from "../../base/tell-user.js";
import { real } from "../../engine/real-clock.js";
import { startDeadline } from "./in-run.js";
import type { Attempt, LoopOptions, WorkerInstance } from "./loop-types.js";

/** How long a worker that was stopped may take to be disposed of, before the loop goes on without it. */
const GRACE_MS = 5000;

const timeoutError = (message: string) => new DOMException(message, "TimeoutError");
const asError = (cause: unknown) => (cause instanceof Error ? cause : new Error(messageOf(cause), { cause }));

export type AnyAttempt = Attempt<unknown, unknown>;

/** A loop that is running: its options, and what it has done so far. */
export interface Loop extends LoopOptions<unknown, unknown> {
  signal: AbortSignal;
  number: number;
  iterations: AnyAttempt[];
  decision?: string;
}

/** Runs one task on a fresh worker, validates the output, and disposes of the worker. Never rejects. */
export async function runAttempt(planned: Pick<AnyAttempt, "index" | "round" | "task">, loop: Loop) {
  const { worker, validate, timeoutMs } = loop;
  const { index, task } = planned;
  const attempt: AnyAttempt = { ...planned, output: undefined, verdict: undefined, error: undefined };
  const controller = new AbortController();
  const { signal } = controller;
  const onAbort = () => controller.abort(loop.signal.reason);
  loop.signal.addEventListener("abort", onAbort);
  const onTimeout = () => controller.abort(timeoutError(`The attempt timed out after ${timeoutMs} ms.`));
  const name = `attempt ${index} of loop ${loop.number} timed out`;
  const cancelDeadline = timeoutMs === undefined ? undefined : startDeadline(name, timeoutMs, onTimeout);

  const creating = (async () => (typeof worker === "function" ? { run: worker } : worker.create({ signal })))();
  // The rejection is handled at once, since a `create` that aborts the loop and then throws is never awaited below.
  const created = creating.catch(() => undefined);
  try {
    const instance = await untilAborted(signal, () => creating);
    const output = await untilAborted(signal, () => instance.run(task, { signal }));
    attempt.output = output;
    const verdict = validate ? await untilAborted(signal, () => validate(output, { task, signal })) : { valid: true };
    const { valid, score = 0 } = verdict ?? {};
    const isVerdict = typeof valid === "boolean" && typeof score === "number" && !Number.isNaN(score);
    assertInput(isVerdict, "validate must give { valid, score }: a boolean and a number.");
    attempt.verdict = verdict;
  } catch (error) {
    attempt.error = asError(error);
  }
  cancelDeadline?.();

  const disposing = dispose(created, index);
  const disposeError = await untilAborted(signal, () => disposing).catch(() => withinGrace(disposing, index));
  loop.signal.removeEventListener("abort", onAbort);
  return disposeError ? { ...attempt, disposeError } : attempt;
}

/** Waits for `create` too, so that a worker which arrives after its attempt was stopped is not leaked. */
async function dispose(created: Promise<WorkerInstance<unknown, unknown> | undefined>, index: number) {
  try {
    await (await created)?.dispose?.();
    return undefined;
  } catch (error) {
    warnUser(`the worker of attempt ${index} could not be disposed of: ${messageOf(error)}`);
    return asError(error);
  }
}

function withinGrace(disposing: Promise<Error | undefined>, index: number): Promise<Error | undefined> {
  return new Promise((resolve) => {
    const giveUp = () => {
      const message = `the worker of attempt ${index} was not disposed of within ${GRACE_MS} ms.`;
      warnUser(message);
      resolve(timeoutError(message));
    };
    const timer = real.setTimeout(giveUp, GRACE_MS);
    void disposing.then(resolve).finally(() => real.clearTimeout(timer));
  });
}

/** Starts `work` unless the signal has fired, and rejects as soon as it does, whether or not `work` takes notice. */
export async function untilAborted<T>(signal: AbortSignal, work: () => T | PromiseLike<T>): Promise<T> {
  signal.throwIfAborted();
  let onAbort = () => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => reject(signal.reason);
  });
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([aborted, (async () => work())()]);
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}
