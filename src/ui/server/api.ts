/** What the server answers. Each operation is `POST /api/NAME`, with JSON both ways. */
import { RewindError } from "../../base/errors.js";
import { forkSettings, forkStepOf } from "../../explore/edits.js";
import { fork } from "../../explore/fork.js";
import * as browse from "../../operations/browse.js";
import * as investigations from "../../operations/investigations.js";
import { openSelected } from "../../operations/open-session.js";
import { defineOperation, type Operation } from "../../operations/operation.js";
import { resend } from "../../runners/resend/resend.js";
import { refuseAltered } from "../../session/session.js";
import { type CommandOptions, forkInput, shownCommands } from "./commands.js";

export interface ApiOptions extends CommandOptions {
  /** Loads the operation behind the command of this name, if there is one. */
  commandOperation(name: string): Promise<Operation<unknown, unknown> | undefined>;
}

/** A request may write only through the page's own `forkCall`, which limits what can be edited. None runs an agent. */
const ALLOWED_EFFECTS = ["reads"];

export async function findOperation(
  name: string,
  options: ApiOptions,
): Promise<Operation<unknown, unknown> | undefined> {
  const forPage = [
    ...Object.values({ ...browse, ...investigations, ...shownCommands(options) }),
    forkCall(options.baseUrl),
  ];
  const own = forPage.find((operation) => operation.name === name);
  if (own) return own;
  const operation = await options.commandOperation(name);
  return operation && ALLOWED_EFFECTS.includes(operation.effects) ? operation : undefined;
}

function forkCall(baseUrl: string | undefined) {
  return defineOperation({
    name: "forkCall",
    summary: "Fork one call, with no agent, and give the new session's id",
    effects: "writes",
    input: forkInput,
    async run({ session, step: n, spanId, edits: given }, context): Promise<string> {
      const parent = await openSelected(session, context);
      refuseAltered(parent);
      const edits = given as Parameters<typeof forkSettings>[1];
      const step = forkStepOf(parent, { step: n }, edits);
      if (step.span.spanId !== spanId) {
        throw new RewindError("BAD_INPUT", `Step ${step.step} is no longer the call that was edited.`, {
          next: "The run is still being recorded. Choose the step again.",
        });
      }
      const settings = forkSettings(step, edits, { baseUrl });
      return (await fork(parent, { store: context.store, settings }, resend({ env: context.env }))).child.id;
    },
  });
}
