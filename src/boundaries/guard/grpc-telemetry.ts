import { AsyncResource } from "node:async_hooks";
import { EventEmitter } from "node:events";
import Module from "node:module";
import { outsideRuns } from "../../engine/scope.js";
import { callbackOf, type MethodCall, wrapMethod } from "./wrap-method.js";

const GRPC_CLIENT = /[\\/]grpc-js[\\/]build[\\/]src[\\/]client\.js$/;
const OTLP_EXPORT = /^\/opentelemetry\.proto\.collector\.[\w.]+\/Export$/;

/**
 * Finds OTLP exports in `@grpc/grpc-js`, where the method's name tells them from any other call. A socket shows only
 * an address and encrypted bytes. The client is wrapped as it loads, since the next module keeps a copy of the method.
 */
export function divertGrpcTelemetry(): void {
  const loader = Module.prototype as Module & { load(file: string): void };
  const { load } = loader;
  loader.load = function (file) {
    load.call(this, file);
    const client = GRPC_CLIENT.test(file) ? this.exports?.Client?.prototype : undefined;
    if (client?.makeUnaryRequest) wrapMethod(client, "makeUnaryRequest", divert);
  };
}

function divert({ args, scope, proceed }: MethodCall<object>): unknown {
  const [method, , deserialize] = args;
  const callback = callbackOf(args.slice(4));
  if (!OTLP_EXPORT.test(String(method)) || !callback || typeof deserialize !== "function") return proceed();
  if (!scope.run.player) {
    const inRun = args.map((arg) => (arg === callback ? AsyncResource.bind(callback) : arg));
    return outsideRuns(() => proceed(inRun));
  }
  // An empty message is OTLP's full success. The channel connects only for a call, so it stays idle.
  process.nextTick(callback, null, deserialize(Buffer.alloc(0)));
  return Object.assign(new EventEmitter(), { cancel() {}, getPeer: () => "unknown" });
}
