import { AsyncResource } from "node:async_hooks";
import type { Socket } from "node:net";
import { type Port, portForCall, real, type TimerHandle } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { Boundary, BoundaryHost } from "../boundary.js";
import { sendUpstream } from "../fetch/responses.js";
import { isOwnServer } from "../guard/run-network.js";
import { addressOf, plainHost } from "../guard/target.js";
import { sendRequest, telemetryAnswer } from "../guard/telemetry.js";
import { MemorySocket, responseBytes } from "./memory-socket.js";
import { type AddRequest, headersSoFar, http, type PendingRequest } from "./node-http.js";
import { RequestParser } from "./request-parser.js";
import { sendLive } from "./send-live.js";

const patched = new WeakSet<object>();

/**
 * Captures `node:http` and `node:https`. Some proxy agents, the one in axios among them, do not extend `http.Agent`, so
 * each agent is patched when a request in a run first takes it.
 */
export const nodeHttp: Boundary = {
  name: "node:http",
  level: "always",
  install(host) {
    host.patch(http.ClientRequest.prototype as { agent?: unknown }, "agent", {
      set(agent: unknown) {
        Object.defineProperty(this, "agent", { value: agent, writable: true, enumerable: true, configurable: true });
        if (isAgent(agent) && !patched.has(agent) && Object.isExtensible(agent) && portForCall())
          patchAgent(agent, host);
      },
    });
  },
};

function isAgent(value: unknown): value is { addRequest: AddRequest } {
  return typeof (value as { addRequest?: unknown } | null | undefined)?.addRequest === "function";
}

function patchAgent(agent: { addRequest: AddRequest }, host: BoundaryHost): void {
  patched.add(agent);
  const own = Object.hasOwn(agent, "addRequest") ? agent.addRequest : undefined;
  const connect: AddRequest = (...args) => (own ?? Object.getPrototypeOf(agent).addRequest).apply(agent, args);
  host.patch(agent, "addRequest", () => (request, options, ...rest) => {
    const port = portForCall();
    // An agent may hand a request on to another, and the first has already decided.
    if (!port || Reflect.get(request, "agent") !== agent) return connect(request, options, ...rest);
    captureRequest({ request, options, agent, connect }, port);
  });
}

const CONTINUE = "HTTP/1.1 100 Continue\r\n\r\n";
const TIMER_SITE = { packageName: "node:http", lines: [], lineExists: () => true };

/** Gives the request a socket in memory, so that Node's own client code reads a live and a recorded response alike. */
function captureRequest(given: PendingRequest, port: Port): void {
  const { request, options, connect } = given;
  const url = urlOf(given);
  if (!url || isUpgrade(given) || isOwnServer(url, port)) {
    connect(request, options);
    return;
  }
  // Proxy agents built on agent-base otherwise tell HTTPS from the call stack, which is gone by the next tick.
  const later = { secureEndpoint: request.protocol === "https:", ...options };
  const pending = { ...given, options: later };
  // The caller may still set headers, an `Upgrade` among them.
  process.nextTick(() => (isUpgrade(pending) ? connect(request, later) : attachSocket(pending, url, port)));
}

function attachSocket(pending: PendingRequest, url: URL, port: Port): void {
  const { request, options, agent } = pending;
  const { method } = request;
  const isStep = !telemetryAnswer({ method, url: url.href, headers: headersSoFar(request) });

  const parser = new RequestParser({
    onHead(headers) {
      // A request must be whole before it can be matched, so the server cannot be asked first.
      if (headerValue(headers, "expect")?.toLowerCase() === "100-continue")
        process.nextTick(() => socket.push(CONTINUE));
    },
    onEnd: AsyncResource.bind((head, body) => {
      const wire = { method, url: url.href, headers: head.headers, body, signal: socket.abandoned };
      const response = sendRequest(wire, port, (edited) =>
        edited ? sendUpstream(edited) : sendLive(pending, head.path, wire, socket.timeout),
      );
      socket.answerWith(responseBytes(response));
    }),
  });
  // A step's timeout is part of the recorded order, so replay fires it at the same point, with no wait.
  const startTimer = (callback: () => void, delayMs: number): TimerHandle => {
    const startReal = (fire: () => void) => real.setTimeout(fire, delayMs);
    return isStep ? port.timer({ callback, delayMs, repeats: false }, TIMER_SITE, startReal) : startReal(callback);
  };
  const socket: MemorySocket = new MemorySocket(url, (bytes) => parser.write(bytes), startTimer);
  socket.setTimeout(options.timeout ?? (agent as { options?: { timeout?: number } }).options?.timeout ?? 0);
  request.onSocket(socket as unknown as Socket);
}

/** Nothing for a request that has no URL: a tunnel, or one over a Unix socket. */
function urlOf({ request, options, agent }: PendingRequest): URL | undefined {
  const { socketPath, host, port } = { ...options, ...(agent as Partial<PendingRequest>).options };
  if (socketPath || request.method === "CONNECT") return undefined;
  const origin = `${request.protocol}//${addressOf({ host: plainHost(host ?? "localhost"), port: Number(port) })}`;
  // A request to a plain proxy has the whole URL as its path.
  const address = /^https?:\/\//i.test(request.path) ? request.path : origin + request.path.replace(/^\/?/, "/");
  return URL.canParse(address) ? new URL(address) : undefined;
}

function isUpgrade({ request }: PendingRequest): boolean {
  return headerValue(headersSoFar(request), "upgrade") !== undefined;
}
