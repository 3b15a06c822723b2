import { RewindError } from "../../base/errors.js";
import { forkSettings, forkStepOf } from "../../explore/edits.js";
import { fork } from "../../explore/fork.js";
import { readDraft } from "../../operations/fork-draft.js";
import { resend } from "../../runners/resend/resend.js";
import { refuseAltered } from "../../session/session.js";
import type { ApiOptions } from "./api.js";
import type { Input } from "./input.js";
import { OpenSessions } from "./open-sessions.js";

/** The one request that spends money or writes: `fork` with no agent. It gives the child's id. */
export async function forkCall(input: Input, { store, env, baseUrl }: ApiOptions): Promise<string> {
  const { session: parent } = await new OpenSessions(store).current(input.text("id"));
  refuseAltered(parent);
  const edits = readDraft(input.value("edits"));
  const step = forkStepOf(parent, { step: input.number("step") }, edits);
  if (step.span.spanId !== input.text("spanId")) {
    throw new RewindError("BAD_INPUT", `Step ${step.step} is no longer the call that was edited.`, {
      next: "The run is still being recorded. Choose the step again.",
    });
  }
  const settings = forkSettings(step, edits, { baseUrl });
  const { child } = await fork(parent, { store, settings }, resend({ env }));
  return child.id;
}
