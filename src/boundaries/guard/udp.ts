import dgram from "node:dgram";
import { noteListening } from "./listening.js";
import { networkOf } from "./run-network.js";
import { plainHost } from "./target.js";
import { callbackOf, type MethodCall, wrapMethod } from "./wrap-method.js";

export function guardDatagrams(): void {
  const { prototype } = dgram.Socket;
  wrapMethod(prototype, "connect", (call) => guard(call, call.args));
  wrapMethod(prototype, "send", (call) => {
    // A connected socket names no destination, and was checked when it connected.
    if (isConnected(call.self)) return call.proceed();
    const [, second, third, fourth, fifth] = call.args;
    const hasRange = fifth || (fourth && typeof fourth !== "function");
    return guard(call, hasRange ? [fourth, fifth] : [second, third]);
  });
  wrapMethod(prototype, "bind", ({ self, scope, proceed }) => {
    noteListening(self, "udp", scope);
    return proceed();
  });
}

function guard({ self, args, scope, proceed }: MethodCall<dgram.Socket>, [port, address]: unknown[]): unknown {
  if (!(Number(port) > 0)) return proceed();
  const host = typeof address === "string" && address ? plainHost(address) : "localhost";
  const error = networkOf(scope.run).check({ transport: "udp", host, port: Number(port) }, scope);
  if (!error) return proceed();
  const fail = callbackOf(args) ?? (() => self.emit("error", error));
  return process.nextTick(fail, error);
}

function isConnected(socket: dgram.Socket): boolean {
  try {
    return Boolean(socket.remoteAddress());
  } catch {
    return false;
  }
}
