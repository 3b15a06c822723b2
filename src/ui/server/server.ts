import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { NO_RULES } from "../../../exporters/redaction/rules.js";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { pageHtml } from "../../operations/report/page-html.js";
import { type ApiOptions, createApi } from "./api.js";
import { forkCall } from "./fork-call.js";
import { Refusal, refuseStrangers, requireToken } from "./guard.js";
import { Input } from "./input.js";

const HOST = "127.0.0.1";
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

export interface UiServer {
  /** With the token. */
  url: string;
  /** Waits for requests in progress, since a fork has been paid for. */
  close(): Promise<void>;
}

export async function startUi(options: ApiOptions & { port: number }): Promise<UiServer> {
  const token = randomBytes(24).toString("base64url");
  const api = { ...createApi(options), fork: (input: Input) => forkCall(input, options) };
  const html = await pageHtml();
  const pending = new Set<Promise<void>>();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    refuseStrangers(request);
    const [path = ""] = (request.url ?? "").split("?");
    // The page holds no data, and must load without a token to be able to say that it lacks one.
    if (request.method === "GET" && path === "/") return send(response, 200, "text/html", html);
    requireToken(request, token);
    const name = path.replace(/^\/api\//, "");
    if (request.method !== "POST" || !Object.hasOwn(api, name)) throw new Refusal(404, "There is no such address.");
    const result = await api[name as keyof typeof api](await Input.of(request));
    send(response, 200, "application/json", JSON.stringify(result));
  }

  const server = http.createServer((request, response) => {
    const answering = answer(request, response)
      .catch((error) => sendError(response, error, options))
      .finally(() => pending.delete(answering));
    pending.add(answering);
  });
  await once(server.listen(options.port, HOST), "listening").catch((cause) => {
    const why = systemCodeOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    const next = "Choose another with --port, or any free one with --port 0.";
    throw new RewindError("BAD_INPUT", `Cannot listen on port ${options.port}: ${why}.`, { next, cause });
  });
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close();
      await Promise.all(pending);
      server.closeAllConnections();
    },
  };
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Sessions were redacted when they were stored. An error was not, and may quote a header. */
function sendError(response: ServerResponse, error: unknown, { env, pasteable }: ApiOptions): void {
  const redactor = new Redactor(NO_RULES, env);
  const isOurs = error instanceof RewindError || error instanceof Refusal;
  const status = error instanceof Refusal ? error.status : isOurs ? 400 : 500;
  const next = isOurs && error.next ? redactor.text(pasteable(error.next)) : undefined;
  send(response, status, "application/json", JSON.stringify({ message: redactor.text(messageOf(error)), next }));
}
