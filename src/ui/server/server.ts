import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import os from "node:os";
import type { Store } from "../../../exporters/stores/store.js";
import { completeCommands, type Invocation } from "../../base/advice.js";
import { PROGRAM } from "../../base/command-line.js";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { NO_RULES, Redactor } from "../../operations/for-views.js";
import { readOnly } from "../../operations/listening.js";
import { runOperation } from "../../operations/operation.js";
import { callForks } from "../../operations/page/call-forks.js";
import { pageHtml } from "../../operations/page/page-html.js";
import { SessionCache } from "../../operations/page/session-cache.js";
import { Access, type AccessOptions, HttpError } from "./access.js";
import { type CommandOperation, operationFinder } from "./api.js";

const MAX_MEGABYTES = 16;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

export interface UiOptions extends AccessOptions {
  port: number;
  store: Store;
  /** Where keys, base URLs and the token come from. */
  env: NodeJS.ProcessEnv;
  baseUrl?: string;
  /** How a command of ours is typed on this machine. */
  invocation: Invocation;
  commandOperation: CommandOperation;
}

export async function startUi(options: UiOptions) {
  const { env, baseUrl } = options;
  const access = new Access(options, env);
  const { isShared, isReadOnly } = access;
  const store = isReadOnly ? readOnly(options.store) : options.store;
  const { location } = store;
  const invocation = isShared ? { program: `npx --no-install ${PROGRAM}`, store: location } : options.invocation;
  const redact = (text: string) => new Redactor(NO_RULES, env).text(text);
  // Sessions were redacted when they were stored. A message was not, and may quote a header.
  const scrub = (message: string) => redact(completeCommands(message, invocation));
  const forks = callForks(baseUrl, scrub);
  const about = { invocation, location, baseUrl: baseUrl && redact(baseUrl), isReadOnly };
  const findOperation = operationFinder(about, forks.operations, options.commandOperation);
  const cache = new SessionCache(store);
  const html = await pageHtml();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    access.checkHostAndOrigin(request);
    const [path = ""] = (request.url ?? "").split("?");
    // The page holds no data, and must load without a token to be able to ask for one.
    if (request.method === "GET" && path === "/") return send(response, 200, "text/html", html);
    access.requireToken(request);
    const operation = request.method === "POST" && (await findOperation(path.replace(/^\/api\//, "")));
    if (!operation) throw new HttpError(404, "There is no such address.");
    const warnings: string[] = [];
    const onEvent = ({ message }: { message: string }) => warnings.push(scrub(message));
    const result = await runOperation(operation, await readJson(request), { store, env, cache, onEvent });
    send(response, 200, "application/json", JSON.stringify({ result, warnings }));
  }

  const server = http.createServer((request, response) => {
    answer(request, response).catch((error) => {
      const isOurs = error instanceof RewindError || error instanceof HttpError;
      const status = error instanceof HttpError ? error.status : isOurs ? 400 : 500;
      const failure = { message: scrub(messageOf(error)), next: isOurs && error.next ? scrub(error.next) : undefined };
      send(response, status, "application/json", JSON.stringify(failure));
    });
  });
  await once(server.listen(options.port, access.host), "listening").catch((cause) => {
    const isTaken = systemCodeOf(cause) === "EADDRINUSE";
    const next = isTaken ? "Choose another with --port, or any free one with --port 0." : "Check --host and --port.";
    const why = isTaken ? "it is in use" : messageOf(cause);
    throw new RewindError("BAD_INPUT", `Cannot listen on port ${options.port}: ${why}.`, { next, cause });
  });
  const { address, port } = server.address() as AddressInfo;
  const name = ["0.0.0.0", "::"].includes(address) ? os.hostname() : access.host;
  return {
    /** A token that the user chose is left out, since a server's output often goes to a log. */
    url: `http://${isIPv6(name) ? `[${name}]` : name}:${port}/${options.tokenEnv ? "" : `?token=${access.token}`}`,
    isReadOnly,
    async close() {
      server.close().closeAllConnections();
      await forks.close();
    },
  };
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers["content-length"]) <= MAX_MEGABYTES * 1e6)) {
    throw new HttpError(413, `A request must state its length, which is at most ${MAX_MEGABYTES} MB.`);
  }
  return parseJson(Buffer.concat(await request.toArray()).toString());
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}
