import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { type Port, packageSite, portForCall, real } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";
import { type Boundary, type BoundaryHost, plainProperty } from "../boundary.js";
import { sendUpstream } from "../fetch/send-upstream.js";
import { isOwnServer } from "../guard/run-network.js";
import { addressOf, plainHost } from "../guard/target.js";
import { telemetryAnswer } from "../guard/telemetry.js";
import { sendRequest } from "../send-request.js";
import { MemorySocket } from "./memory-socket.js";
import { headersIn, type ParsedRequest } from "./request-parser.js";
import { type AddRequest, http, type PendingRequest, sendLive } from "./send-live.js";

const patched = new WeakSet<object>();

/**
 * Captures `node:http` and `node:https`. Some proxy agents, the one in axios among them, do not extend `http.Agent`, so
 * each agent is patched when a request in a run first takes it.
 */
export const nodeHttp: Boundary = {
  name: "node:http",
  level: "run",
  install(host) {
    host.patch(http.ClientRequest.prototype as { agent?: unknown }, "agent", {
      set(agent: PendingRequest["agent"] | undefined) {
        Object.defineProperty(this, "agent", plainProperty(agent));
        const isNew = typeof agent?.addRequest === "function" && !patched.has(agent);
        if (isNew && Object.isExtensible(agent) && portForCall()) patchAgent(agent, host);
      },
    });
  },
};

function patchAgent(agent: PendingRequest["agent"], host: BoundaryHost): void {
  patched.add(agent);
  const own = Object.hasOwn(agent, "addRequest") ? agent.addRequest : undefined;
  const connect: AddRequest = (...args) => (own ?? Object.getPrototypeOf(agent).addRequest).apply(agent, args);
  host.patch(agent, "addRequest", () => (request, options, ...rest) => {
    const port = portForCall();
    // An agent may hand a request on to another, and the first has already decided.
    if (!port || Reflect.get(request, "agent") !== agent) return connect(request, options, ...rest);
    // Proxy agents built on agent-base otherwise tell HTTPS from the call stack, which is gone by the next tick.
    const later = { secureEndpoint: request.protocol === "https:", ...options };
    const pending = { request, options: later, agent, connect };
    const url = urlOf(pending);
    if (!url || isUpgrade(request) || isOwnServer(url, port)) return connect(request, options);
    // The caller may still set headers, an `Upgrade` among them.
    process.nextTick(() => (isUpgrade(request) ? connect(request, later) : attachSocket(pending, url, port)));
  });
}

/** Gives the request a socket in memory, so that Node's own client code reads a live and a recorded response alike. */
function attachSocket(pending: PendingRequest, url: URL, port: Port): void {
  const { request, options, agent } = pending;
  const { method } = request;
  const isStep = !telemetryAnswer({ method, url: url.href, headers: headersSoFar(request) }, port);

  const send = ({ path, headers, body }: ParsedRequest, signal: AbortSignal) => {
    const wire = { method, url: url.href, headers, body, signal };
    return sendRequest(wire, port, (edited) => {
      if (!edited) return sendLive(pending, path, wire, socket.timeout);
      // The client's agent has the certificates and the proxy for its own host, and maybe for no other.
      const to = new URL(edited.url);
      if (to.origin !== url.origin) return sendUpstream(edited);
      const host = headerValue(edited.headers, "host") ? [] : headers.filter(([name]) => /^host$/i.test(name));
      const target = to.href === url.href ? path : path.startsWith("/") ? to.pathname + to.search : to.href;
      return sendLive(pending, target, { ...edited, headers: [...host, ...edited.headers] }, socket.timeout);
    });
  };
  // A step's timeout is part of the recorded order, so replay fires it at the same point, with no wait.
  const socket: MemorySocket = new MemorySocket(url, send, (callback, delayMs) => {
    const startReal = (fire: () => void) => real.setTimeout(fire, delayMs);
    const timer = { callback, delayMs, repeats: false };
    return isStep ? port.timer(timer, packageSite("node:http"), startReal) : startReal(callback);
  });
  socket.setTimeout(options.timeout ?? agent.options?.timeout ?? 0);
  request.onSocket(socket as unknown as Socket);
  // After the request has announced the socket, which it does on the next tick.
  process.nextTick(() => socket.connect());
}

/** Nothing for a request that has no URL: a tunnel, or one over a Unix socket. */
function urlOf({ request, options, agent }: PendingRequest): URL | null {
  const { socketPath, host, port } = { ...options, ...agent.options };
  if (socketPath || request.method === "CONNECT") return null;
  const origin = `${request.protocol}//${addressOf({ host: plainHost(host ?? "localhost"), port: Number(port) })}`;
  // A request to a plain proxy has the whole URL as its path.
  return URL.parse(/^https?:\/\//i.test(request.path) ? request.path : origin + request.path.replace(/^\/?/, "/"));
}

function isUpgrade(request: ClientRequest): boolean {
  return headerValue(headersSoFar(request), "upgrade") !== undefined;
}

/** The headers that have been set so far. Those given as a raw list are only in the rendered head. */
function headersSoFar(request: ClientRequest): HeaderList {
  const rendered: unknown = Reflect.get(request, "_header");
  if (typeof rendered === "string") return headersIn(rendered);
  return Object.entries(request.getHeaders()).map(([name, value]) => [name, String(value)]);
}
