/** Forks of one call that run in a server, so that a page may leave, come back and cancel. */

import * as z from "zod";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { assertInput } from "../../base/assertions.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { MESSAGE_EDIT } from "../../explore/check-input.js";
import type { Edits } from "../../explore/edits.js";
import type { StepDiff } from "../../inspect/diff/diff-steps.js";
import { isGroup } from "../../inspect/groups.js";
import { spanKeys } from "../../inspect/page/session-view.js";
import type { DryRun } from "../../runners/resend/one-call.js";
import { PartialAnswer } from "../../runners/resend/partial-answer.js";
import { resendRunner } from "../../runners/resend/resend-runner.js";
import { type ForkOutput, fork } from "../fork.js";
import { sessionInput } from "../inputs.js";
import { openSelected } from "../open-session.js";
import { defineOperation, type OperationContext, runOperation } from "../operation.js";
import type { CallFork, CallForkOperations } from "./call-fork-types.js";

const KEPT_FORKS = 200;

const callInput = sessionInput.extend({ span: z.string() });
/** A base URL is not among the edits that a page may ask for, since it says where a key goes. */
const editInput = callInput.extend({
  edits: z
    .strictObject({
      system: z.string(),
      model: z.string(),
      provider: z.string(),
      appendUser: z.string(),
      setMessage: z.array(MESSAGE_EDIT),
    })
    .partial(),
});

interface Job {
  state: CallFork;
  startMs: number;
  partial: PartialAnswer;
  controller: AbortController;
  done?: Promise<void>;
}

/** `scrub` takes secrets out of a message. `close` cancels the forks that are running, and waits until they are saved. */
export function callForks(baseUrl: string | undefined, scrub: (message: string) => string) {
  /** The latest fork of each call. */
  const jobs = new Map<string, Job>();
  const keyOf = ({ session, span }: z.infer<typeof callInput>) => JSON.stringify([session, span]);

  async function run(input: z.infer<typeof editInput>, context: OperationContext, dryRun?: boolean) {
    const { session, span, edits } = input;
    const opened = await openSelected(session, context);
    const item = spanKeys(opened).items.get(span);
    assertInput(item && !isGroup(item), `Session "${session}" has no step with the span ${span}.`);
    // `fork` checks the provider's name.
    const request = { session, step: item.step, edits: edits as Edits, baseUrl, dryRun };
    return runOperation(fork, request, Object.assign({ opened }, context));
  }

  async function finish(
    { state, partial, controller }: Job,
    input: z.infer<typeof editInput>,
    context: OperationContext,
  ) {
    const onEvent = ({ message }: { message: string }) => state.warnings.push(scrub(message));
    try {
      const runner = resendRunner(context.env, {}, partial);
      const forked = (await run(input, { ...context, runner, signal: controller.signal, onEvent })) as ForkOutput;
      const { warnings, failures } = forked.details.forked.run;
      for (const message of [...warnings, ...failures, forked.stopped?.message]) if (message) onEvent({ message });
      const compared = (await forked.details.compare()) as StepDiff | undefined;
      state.result = { id: forked.id, compared, adjustments: forked.adjustments };
    } catch (error) {
      const next = error instanceof RewindError ? error.next : undefined;
      state.error = { message: scrub(messageOf(error)), next: next && scrub(next) };
    }
    state.isRunning = false;
  }

  const operations: CallForkOperations = {
    previewFork: defineOperation({
      name: "previewFork",
      summary: "Say what a fork would send besides the edit",
      effects: "reads",
      input: editInput,
      async run(input, context) {
        const { adjustments, request } = (await run(input, context, true)) as DryRun;
        return { adjustments, placeholders: placeholdersIn(JSON.stringify(request)) };
      },
    }),

    lastFork: defineOperation({
      name: "lastFork",
      summary: "Give the latest fork of a call that this server made or is making",
      effects: "reads",
      input: callInput,
      async run(input) {
        const { state, startMs = 0, partial } = jobs.get(keyOf(input)) ?? {};
        if (!state?.isRunning) return state ?? null;
        return { ...state, elapsedMs: Date.now() - startMs, text: partial?.text() };
      },
    }),

    startFork: defineOperation({
      name: "startFork",
      summary: "Begin to fork one call, with no agent",
      effects: "writes",
      input: editInput.extend({ after: z.string().nullable() }),
      async run(input, context) {
        const last = jobs.get(keyOf(input))?.state;
        const isExpected = !last || (last.id === input.after && !last.isRunning);
        assertInput(isExpected, "This call has just been forked, perhaps in another tab, so it was not sent again.");
        const state = { id: crypto.randomUUID(), edits: input.edits, isRunning: true, warnings: [] };
        const job: Job = {
          state,
          startMs: Date.now(),
          partial: new PartialAnswer(),
          controller: new AbortController(),
        };
        jobs.delete(keyOf(input));
        jobs.set(keyOf(input), job);
        for (const [key, old] of [...jobs].slice(0, -KEPT_FORKS)) if (!old.state.isRunning) jobs.delete(key);
        job.done = finish(job, input, context);
        return null;
      },
    }),

    cancelFork: defineOperation({
      name: "cancelFork",
      summary: "Give up a fork's call, and save what it has",
      effects: "writes",
      input: callInput,
      run: async (input) => cancel(jobs.get(keyOf(input))),
    }),
  };
  return { operations, close: () => Promise.all([...jobs.values()].map(cancel)) };
}

async function cancel(job: Job | undefined): Promise<null> {
  job?.controller.abort();
  await job?.done;
  return null;
}
