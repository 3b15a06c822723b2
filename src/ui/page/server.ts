/** The page's client for the server. */
import type { SessionDiff } from "../../inspect/diff/diff-sessions.js";
import type * as browse from "../../operations/browse.js";
import type * as investigations from "../../operations/investigations.js";
import type { Operation } from "../../operations/operation.js";
import type { ForkInput, shownCommands } from "../server/commands.js";
import type { SessionSource } from "./source.js";

/** `forkCall` is spelled out, since the engine behind it uses Node's `fetch` and cannot be checked with a browser's types. */
type Requests = typeof browse &
  typeof investigations &
  ReturnType<typeof shownCommands> & {
    diff: Operation<{ session: string; other: string }, SessionDiff>;
    forkCall: Operation<ForkInput, string>;
  };
type Input<Name extends keyof Requests> = Parameters<Requests[Name]["run"]>[0];

export type Answer<Name extends keyof Requests> = Awaited<ReturnType<Requests[Name]["run"]>>;

export class PageError extends Error {
  constructor(
    message: string,
    readonly next?: string,
  ) {
    super(message);
  }
}

/** Moves the token out of the address, so that a link or a screenshot does not give it away, to where new tabs find it. */
export function takeToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", `/${location.hash}`);
}

export async function ask<Name extends keyof Requests>(name: Name, input: Input<Name>): Promise<Answer<Name>> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(input) }).catch(() => {
    throw new PageError(
      "The server does not answer.",
      "Run rewind-otel ui again, and open the address that it prints.",
    );
  });
  const answer = await response.json();
  if (!response.ok) throw new PageError(answer.message, answer.next);
  return answer;
}

export function serverSource(id: string): SessionSource {
  return {
    id,
    live: true,
    view: (version) => ask("overview", { session: id, version }),
    previews: (steps) => ask("previews", { session: id, steps }),
    step: (step) => ask("step", { session: id, step }),
    find: (query) => ask("find", { session: id, query }),
  };
}
