import dgram from "node:dgram";
import { subscribe } from "node:diagnostics_channel";
import net from "node:net";
import path from "node:path";
import { systemCodeOf } from "../../base/errors.js";
import { orNothing } from "../../base/or-nothing.js";
import { currentPort, isOwnCall, type Port } from "../../engine/port.js";
import { type BoundaryHost, callbackOf, intercept, interceptInRuns, type MethodCall } from "../boundary.js";
import { callerOf, DRIVER } from "../stack.js";
import { isInsideTool, networkOf, SWALLOWED } from "./run-network.js";
import { plainHost, type Target, targetOfUrl } from "./target.js";

/** Where the app's sockets lead. One to a path does not say so itself. */
const targets = new WeakMap<net.Socket, Target>();

export function guardSockets(host: BoundaryHost): void {
  host.patch(net.Socket.prototype, "connect", intercept(connect));
  host.patch(net.Socket.prototype as net.Socket & { _writeGeneric: unknown }, "_writeGeneric", interceptInRuns(write));
  host.patch(net.Server.prototype, "listen", interceptInRuns(listen));
  host.patch(dgram.Socket.prototype, "connect", interceptInRuns(connectDatagrams));
  host.patch(dgram.Socket.prototype, "send", interceptInRuns(sendDatagram));
  host.patch(dgram.Socket.prototype, "bind", interceptInRuns(listen));
  guardPooledSockets(host);
}

/** Every stream connection passes through here: TLS, HTTP/2, undici, WebSockets and database drivers. */
function connect({ self, args, proceed }: MethodCall<net.Socket>): unknown {
  // `net.connect` passes its arguments on as one array.
  const target = targetOf(Array.isArray(args[0]) ? args[0] : args);
  if (target && !isOwnCall()) targets.set(self, target);
  const port = currentPort();
  if (!port) return proceed();
  checkedSockets(port).add(self);
  const error = target && networkOf(port).check(target, port);
  return proceed(error ? [failingWith(error)] : args);
}

function checkedSockets(port: Port): WeakSet<net.Socket> {
  return port.stateFor("checked sockets", () => new WeakSet());
}

/** A test or a turn may use a connection that was opened before it, such as the pool of a driver that is not captured. */
function write({ self, args, proceed }: MethodCall<net.Socket>, port: Port): unknown {
  const target = checkedSockets(port).has(self) ? undefined : (targets.get(self) ?? peerOf(self));
  if (!target) return proceed();
  // What a captured driver writes by itself, such as its goodbye, is no statement.
  if (DRIVER.test(callerOf(write) ?? "")) {
    checkedSockets(port).add(self);
    return proceed();
  }
  const error = networkOf(port).check(target, port);
  return error ? callbackOf(args)?.(systemCodeOf(error) === SWALLOWED ? null : error) : proceed();
}

/** For a client that connected before this package was loaded. */
function peerOf(socket: net.Socket): Target | undefined {
  const isClient = !("_isStdio" in socket) && !Reflect.get(socket, "server") && socket.remotePort !== undefined;
  return isClient ? targetOf([socket.remotePort, Reflect.get(socket, "_host") ?? socket.remoteAddress]) : undefined;
}

/** Nothing for arguments that Node will refuse anyway. */
function targetOf([first, second]: unknown[]): Target | undefined {
  const options = optionsOf(first, second);
  if (typeof options.path === "string" && options.path) return { transport: "unix", host: path.resolve(options.path) };
  if (options.port === undefined && options.path == null) return undefined;
  return { transport: "tcp", host: plainHost(String(options.host || "localhost")), port: Number(options.port ?? 0) };
}

function optionsOf(first: unknown, second: unknown): { host?: unknown; port?: unknown; path?: unknown } {
  if (typeof first === "object" && first !== null) return first;
  if (typeof first === "string" && !(Number(first) >= 0)) return { path: first };
  return { port: first, host: typeof second === "string" ? second : undefined };
}

/** A look-up that fails takes the socket down the path of any unreachable host, before anything is sent. */
function failingWith(error: Error): net.TcpSocketConnectOpts {
  // One that never ends leaves it to take what is written, and does not keep the process alive.
  const isSwallowed = systemCodeOf(error) === SWALLOWED;
  return { host: "blocked.invalid", port: 1, lookup: (_, __, done) => isSwallowed || process.nextTick(done, error) };
}

/** Counts a server as the run's own while it listens. Not one that a tool starts: on replay it will not be there. */
function listen({ self: server, proceed }: MethodCall<net.Server | dgram.Socket>, port: Port): unknown {
  if (isInsideTool(port)) return proceed();
  const transport = server instanceof dgram.Socket ? "udp" : "tcp";
  // First in line, because the agent's own listener may call the server at once.
  server.prependOnceListener("listening", () => {
    const bound = server.address();
    if (!bound) return;
    const target: Target =
      typeof bound === "string"
        ? { transport: "unix", host: path.resolve(bound) }
        : { transport, host: plainHost(bound.address), port: bound.port };
    server.prependOnceListener("close", networkOf(port).addServer(target));
  });
  return proceed();
}

function sendDatagram(call: MethodCall<dgram.Socket>, port: Port): unknown {
  // A connected socket names no destination, and was checked when it connected.
  if (orNothing(() => call.self.remoteAddress())) return call.proceed();
  const [, second, third, fourth, fifth] = call.args;
  const hasRange = fifth || (fourth && typeof fourth !== "function");
  return connectDatagrams(call, port, hasRange ? [fourth, fifth] : [second, third]);
}

function connectDatagrams({ self, args, proceed }: MethodCall<dgram.Socket>, port: Port, destination = args): unknown {
  const [udpPort, address] = destination;
  if (!(Number(udpPort) > 0)) return proceed();
  const host = typeof address === "string" && address ? plainHost(address) : "localhost";
  const error = networkOf(port).check({ transport: "udp", host, port: Number(udpPort) }, port);
  if (!error) return proceed();
  if (systemCodeOf(error) === SWALLOWED) return process.nextTick(callbackOf(args) ?? Boolean, null);
  const fail = callbackOf(args) ?? (() => self.emit("error", error));
  return process.nextTick(fail, error);
}

/**
 * A client that kept the real `fetch` can reuse a connection from before the run, so no `connect` shows it. Undici
 * announces each request in its caller's context, and again just before it writes: the socket is destroyed there.
 */
function guardPooledSockets(host: BoundaryHost): void {
  const refused = new WeakMap<object, Error>();
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: { origin: string | URL } };
    const port = host.port();
    const origin = port && URL.parse(String(request.origin));
    const error = origin && networkOf(port).check(targetOfUrl(origin), port);
    if (error) refused.set(request, error);
  });
  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as { request: object; socket: net.Socket };
    if (refused.has(request)) socket.destroy(refused.get(request));
  });
}
