import { messageOf, RewindError } from "../../base/errors.js";
import { warnUser } from "../../base/tell-user.js";
import { real } from "../../engine/real-clock.js";
import { startDeadline } from "./deadline.js";
import type { Attempt, LoopOptions, Verdict, WorkerInstance } from "./loop-types.js";
import { untilAborted } from "./until-aborted.js";

/** How long a worker that was stopped has to be torn down before the loop goes on without it. */
const GRACE_MS = 5000;

export interface AttemptSettings<Task, Output, V extends Verdict>
  extends Pick<LoopOptions<Task, Output, string, V>, "worker" | "validate" | "timeoutMs"> {
  loopNumber: number;
  signal: AbortSignal;
}

/** Runs one task on a fresh worker, judges the output, and tears the worker down. Never rejects. */
export async function runAttempt<Task, Output, V extends Verdict>(
  planned: Pick<Attempt<Task, Output>, "index" | "round" | "task">,
  { worker, validate, timeoutMs, loopNumber, signal: loopSignal }: AttemptSettings<Task, Output, V>,
): Promise<Attempt<Task, Output, V>> {
  const { index, task } = planned;
  const attempt: Attempt<Task, Output, V> = { ...planned, output: undefined, verdict: undefined, error: undefined };
  const stopper = new AbortController();
  const { signal } = stopper;
  const onAbort = () => stopper.abort(loopSignal.reason);
  loopSignal.addEventListener("abort", onAbort);
  const onTimeout = () =>
    stopper.abort(new DOMException(`The attempt timed out after ${timeoutMs} ms.`, "TimeoutError"));
  const cancelDeadline =
    timeoutMs === undefined
      ? undefined
      : startDeadline(`attempt ${index} of loop ${loopNumber} timed out`, timeoutMs, onTimeout);

  const creating = (async () => (typeof worker === "function" ? { run: worker } : worker.create({ signal })))();
  // Handled from the start, since a `create` that aborts the loop and then throws is never awaited below.
  const created = creating.catch(() => undefined);
  try {
    const instance = await untilAborted(signal, () => creating);
    const output = await untilAborted(signal, () => instance.run(task, { signal }));
    attempt.output = output;
    const verdict = validate ? await untilAborted(signal, () => validate(output, { task, signal })) : { valid: true };
    attempt.verdict = checked(verdict) as V;
  } catch (error) {
    attempt.error = asError(error);
  }
  cancelDeadline?.();

  const tearingDown = tearDown(created, index);
  const disposeError = await untilAborted(signal, () => tearingDown).catch(() => withinGrace(tearingDown, index));
  loopSignal.removeEventListener("abort", onAbort);
  return disposeError ? { ...attempt, disposeError } : attempt;
}

/** Waits for `create` too, so that a worker which arrives after its attempt was stopped is not leaked. */
async function tearDown(created: Promise<Pick<WorkerInstance<never, unknown>, "dispose"> | undefined>, index: number) {
  try {
    await (await created)?.dispose?.();
    return undefined;
  } catch (error) {
    warnUser(`the worker of attempt ${index} could not be disposed of: ${messageOf(error)}`);
    return asError(error);
  }
}

function withinGrace(tearingDown: Promise<Error | undefined>, index: number): Promise<Error | undefined> {
  return new Promise((resolve) => {
    const giveUp = () => {
      const message = `the worker of attempt ${index} was not torn down within ${GRACE_MS} ms.`;
      warnUser(message);
      resolve(new DOMException(message, "TimeoutError"));
    };
    const timer = real.setTimeout(giveUp, GRACE_MS);
    void tearingDown.then(resolve).finally(() => real.clearTimeout(timer));
  });
}

function checked(verdict: Verdict | undefined): Verdict {
  const { valid, score = 0 } = verdict ?? {};
  if (verdict && typeof valid === "boolean" && typeof score === "number" && !Number.isNaN(score)) return verdict;
  throw new RewindError("BAD_INPUT", "validate must give { valid, score }: a boolean and a number.");
}

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(messageOf(thrown), { cause: thrown });
}
