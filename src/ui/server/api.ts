/** What the server answers. Each operation is `POST /api/NAME`, with JSON both ways. */
import type { Edits } from "../../explore/edits.js";
import * as browse from "../../operations/browse.js";
import { type ForkOutput, fork } from "../../operations/fork.js";
import * as investigations from "../../operations/investigations.js";
import { defineOperation, type Operation, runOperation } from "../../operations/operation.js";
import { type CommandOptions, forkInput, shownCommands } from "./commands.js";

export interface ApiOptions extends CommandOptions {
  /** Loads the operation behind the command of this name, if there is one. */
  commandOperation(name: string): Promise<Operation<unknown, unknown> | undefined>;
}

export async function findOperation(name: string, options: ApiOptions) {
  const forPage = { ...browse, ...investigations, ...shownCommands(options), forkCall: forkCall(options.baseUrl) };
  const own = Object.values<Operation<unknown, unknown>>(forPage).find((operation) => operation.name === name);
  if (own) return own;
  const operation = await options.commandOperation(name);
  // A request may write only through `forkCall`, which limits what can be edited. None runs an agent.
  return operation?.effects === "reads" ? operation : undefined;
}

function forkCall(baseUrl: string | undefined) {
  return defineOperation({
    name: "forkCall",
    summary: "Fork one call, with no agent, and give the new session's id",
    effects: "writes",
    input: forkInput,
    async run({ session, step, spanId, edits }, context) {
      // The context has no runner, so only this call is made. `fork` checks the provider's name.
      const forked = await runOperation(fork, { session, step, spanId, edits: edits as Edits, baseUrl }, context);
      return (forked as ForkOutput).id;
    },
  });
}
