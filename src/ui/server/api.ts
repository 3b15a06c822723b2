/** What the server answers. Each operation is `POST /api/NAME`, with JSON both ways. */
import * as z from "zod";
import type { Invocation } from "../../base/advice.js";
import { defineOperation, type Operation } from "../../operations/operation.js";
import * as browse from "../../operations/page/browse.js";
import type { CallForkOperations } from "../../operations/page/call-fork-types.js";
import * as investigations from "../../operations/page/investigations.js";
import { HttpError } from "./access.js";

type AnyOperation = Operation<unknown, unknown>;

/** What the page needs to know of its server. It writes commands for the user to paste, and the server never runs one. */
export interface About {
  invocation: Invocation;
  location: string;
  baseUrl?: string;
  isReadOnly: boolean;
}

/** Loads the operation behind the command of this name, if there is one. */
export type CommandOperation = (name: string) => Promise<AnyOperation | undefined>;

export function operationFinder(about: About, forks: CallForkOperations, commandOperation: CommandOperation) {
  const aboutServer = defineOperation({
    name: "about",
    summary: "Say how this server was started",
    effects: "reads",
    input: z.object({}),
    run: async () => about,
  });
  const forPage = Object.values<AnyOperation>({ ...browse, ...investigations, ...forks, aboutServer });
  return async (name: string): Promise<AnyOperation | undefined> => {
    const own = forPage.find((operation) => operation.name === name);
    const operation = own ?? (await commandOperation(name));
    if (operation?.effects === "reads") return operation;
    if (own && about.isReadOnly) throw new HttpError(403, "This server is read-only.");
    // A request may write only by forking one call, which limits what can be edited. None runs an agent.
    return own;
  };
}
