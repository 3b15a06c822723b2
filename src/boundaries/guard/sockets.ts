import net from "node:net";
import path from "node:path";
import { noteListening } from "./listening.js";
import { networkOf } from "./run-network.js";
import { plainHost, type Target } from "./target.js";
import { wrapMethod } from "./wrap-method.js";

interface ConnectOptions {
  host?: unknown;
  port?: unknown;
  path?: unknown;
}

/** Every stream connection passes through `Socket.connect`: TLS, HTTP/2, undici, WebSockets and database drivers. */
export function guardSockets(): void {
  wrapMethod(net.Socket.prototype, "connect", ({ args, scope, proceed }) => {
    // `net.connect` passes its arguments on as one array.
    const target = targetOf(Array.isArray(args[0]) ? args[0] : args);
    const error = target && networkOf(scope.run).check(target, scope);
    return proceed(error ? [failingWith(error)] : args);
  });
  wrapMethod(net.Server.prototype, "listen", ({ self, scope, proceed }) => {
    noteListening(self, "tcp", scope);
    return proceed();
  });
}

/** Nothing for arguments that Node will refuse anyway. */
function targetOf([first, second]: unknown[]): Target | undefined {
  const options = optionsOf(first, second);
  if (typeof options.path === "string" && options.path) return { transport: "unix", host: path.resolve(options.path) };
  if (options.port === undefined && options.path == null) return undefined;
  return { transport: "tcp", host: plainHost(String(options.host || "localhost")), port: Number(options.port ?? 0) };
}

function optionsOf(first: unknown, second: unknown): ConnectOptions {
  if (typeof first === "object" && first !== null) return first;
  if (typeof first === "string" && !(Number(first) >= 0)) return { path: first };
  return { port: first, host: typeof second === "string" ? second : undefined };
}

/** A look-up that fails takes the socket down the path of any unreachable host, before anything is sent. */
function failingWith(error: Error): net.TcpSocketConnectOpts {
  return { host: "blocked.invalid", port: 1, lookup: (_host, _options, done) => process.nextTick(done, error) };
}
