import type { ServerResponse } from "node:http";
import type { Api } from "./routes.js";

/** An answer of the proxy's own. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** In the API's own error shape, so that an SDK shows the message, and marked so that it does not try again. */
export function refuse(response: ServerResponse, api: Api, { status, code, message }: Refusal): void {
  const error = { type: "invalid_request_error", message };
  const body = api === "anthropic" ? { type: "error", error } : { error: { ...error, param: null, code } };
  response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false" });
  response.end(JSON.stringify(body));
}
