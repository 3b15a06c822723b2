/** The page's client for the server. */

import type { SessionDiff } from "../../inspect/diff/diff-sessions.js";
import type * as browse from "../../operations/browse.js";
import type * as investigations from "../../operations/investigations.js";
import type { Operation } from "../../operations/operation.js";
import type { ForkInput, shownCommands } from "../server/commands.js";
import { useLoad } from "./use-load.js";

/** `forkCall` is spelled out, since the engine behind it uses Node's `fetch` and cannot be checked with a browser's types. */
type Requests = typeof browse &
  typeof investigations &
  ReturnType<typeof shownCommands> & {
    diff: Operation<{ session: string; other: string }, SessionDiff>;
    forkCall: Operation<ForkInput, string>;
  };

type Request = keyof Requests;
type Input<Name extends Request> = Parameters<Requests[Name]["run"]>[0];
export type Reply<Name extends Request> = Awaited<ReturnType<Requests[Name]["run"]>>;

const WATCH_MS = 2000;

/** Moves the token out of the address, so that a link or a screenshot does not give it away, to where new tabs find it. */
export function takeToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", `/${location.hash}`);
}

export async function ask<Name extends Request>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(input) }).catch(() => {
    const next = "Run rewind-otel ui again, and open the address that it prints.";
    throw Object.assign(new Error("The server does not answer."), { next });
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message), { next: answer.next });
  return answer;
}

/** Asks whenever the input changes. With `watch`, it also asks again and again, for an answer that changes by itself. */
export function useAnswer<Name extends Request>(name: Name, input: Input<Name>, watch?: "watch") {
  return useLoad(() => ask(name, input), [input], watch && { everyMs: () => WATCH_MS });
}
