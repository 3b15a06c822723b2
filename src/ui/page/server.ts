import type { Api } from "../server/api.js";
import type { SessionSource } from "./source.js";

/** `fork` is spelled out, since the engine behind it uses Node's `fetch` and cannot be checked with a browser's types. */
type Requests = Api & { fork(): string };

export type Answer<Name extends keyof Requests> = Awaited<ReturnType<Requests[Name]>>;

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

export async function ask<Name extends keyof Requests>(name: Name, input: object = {}): Promise<Answer<Name>> {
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
    view: (version) => ask("session", { id, version }),
    previews: (steps) => ask("previews", { id, steps }),
    step: (step) => ask("step", { id, step }),
    find: (query) => ask("find", { id, query }),
  };
}
