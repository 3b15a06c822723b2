/** The page's client for the server. */

import { createContext } from "preact";
import type { SessionDiff } from "../../inspect/diff/diff-sessions.js";
import type { Operation } from "../../operations/operation.js";
import type * as browse from "../../operations/page/browse.js";
import type { CallForkOperations } from "../../operations/page/call-fork-types.js";
import type * as investigations from "../../operations/page/investigations.js";
import type { triage } from "../../operations/triage.js";
import type { About } from "../server/api.js";
import { answerFromReport, report } from "./report.js";
import { store, stored } from "./storage.js";
import { type Loaded, type LoadOptions, useLoad } from "./use-load.js";

type Requests = typeof browse &
  typeof investigations &
  CallForkOperations & {
    about: Operation<object, About>;
    triage: typeof triage;
    diff: Operation<{ session: string; other: string }, SessionDiff>;
  };

type Request = keyof Requests;
type Input<Name extends Request> = Parameters<Requests[Name]["run"]>[0];
export type Reply<Name extends Request> = Awaited<ReturnType<Requests[Name]["run"]>>;

/** For an answer that changes by itself. */
export const WATCH = { everyMs: () => 2000 };

/** Undefined until the server has said. */
export const Server = createContext<About | undefined>(undefined);

export function keepToken(token: string): void {
  store("localStorage", "token", token.trim());
}

/** Moves the token out of the address, so that a link or a screenshot does not give it away, to where new tabs find it. */
export function takeToken(): void {
  const [, token] = /[?&]token=([^&]*)/.exec(location.search) ?? [];
  if (token === undefined) return;
  // A token in base64 has plus signs, which are no spaces.
  keepToken(new URLSearchParams(`token=${token.replaceAll("+", "%2B")}`).get("token") ?? "");
  history.replaceState(history.state, "", location.pathname + location.hash);
}

/** Settles when the server has answered all that it has been asked so far. */
export let allAnswered = Promise.resolve();

async function send<Name extends Request>(
  name: Name,
  input: Input<Name>,
): Promise<{ result: Reply<Name>; warnings?: string[] }> {
  if (report) return { result: answerFromReport(report, name, input as never) as Reply<Name> };
  const token = encodeURIComponent(stored<string>("localStorage", "token") ?? "");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const sent = fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(input) });
  allAnswered = Promise.allSettled([allAnswered, sent]).then(() => {});
  const response = await sent.catch(() => {
    throw Object.assign(new Error("The server does not answer."), { next: "See that rewind-otel ui is running." });
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message), { next: answer.next, status: response.status });
  return answer;
}

export async function ask<Name extends Request>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  return (await send(name, input)).result;
}

/** Asks whenever the input changes, or the `version` of the session that it is about. */
export function useAnswer<Name extends Request>(
  name: Name,
  input: Input<Name>,
  { everyMs, delayMs, version, isHeld }: LoadOptions<Reply<Name>> & { version?: string; isHeld?: boolean } = {},
): Loaded<Reply<Name>> {
  const { data, ...state } = useLoad(
    async () => (isHeld ? undefined : send(name, input)),
    [input, version],
    report ? {} : { delayMs, everyMs: everyMs && ((last) => everyMs(last?.result)) },
  );
  return { ...state, data: data?.result, warnings: data?.warnings };
}
