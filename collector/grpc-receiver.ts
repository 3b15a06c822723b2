import { once } from "node:events";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import pLimit from "p-limit";
import { ExportResponse } from "./decode/schema.js";
import type { Intake, Listener, PartialSuccess } from "./intake.js";
import { hostAndPort, MAX_REQUEST_BYTES, REQUEST_TIMEOUT_MS, RequestError } from "./intake.js";

const SERVICES = { traces: "trace.v1.TraceService", logs: "logs.v1.LogsService" };
/** A message's size is not known until it has been read, so memory is bounded by counting calls. */
const MAX_CONCURRENT_CALLS = 4;

export async function listenGrpc(intake: Intake, host: string, port: number): Promise<Listener> {
  // It would print a failure to bind, which we report ourselves.
  if (!process.env.GRPC_VERBOSITY) grpc.setLogVerbosity(grpc.logVerbosity.NONE);
  const server = new grpc.Server({
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    interceptors: [admission(intake)],
  });
  const serialize = (partialSuccess?: PartialSuccess) =>
    Buffer.from(ExportResponse.encode({ partialSuccess }).finish());
  for (const signal of ["traces", "logs"] as const) {
    const handle: grpc.handleUnaryCall<Buffer, PartialSuccess | undefined> = ({ request }, reply) => {
      intake.accept(request, signal, "protobuf").then(
        (partial) => reply(null, partial),
        (error) => reply(statusOf(intake.reject(error))),
      );
    };
    const path = `/opentelemetry.proto.collector.${SERVICES[signal]}/Export`;
    // Decoded in the handler, since grpc-js would call a malformed message an internal error.
    server.register(path, handle, serialize, (bytes) => bytes, "unary");
  }
  const bind = promisify(server.bindAsync.bind(server));
  return {
    port: await bind(hostAndPort(host, port), grpc.ServerCredentials.createInsecure()),
    drain: () => new Promise((resolve) => server.tryShutdown(() => resolve())),
    abort: () => server.forceShutdown(),
  };
}

/** A message is read only once its call is authenticated and within the limit. Until then flow control holds it back. */
function admission(intake: Intake): grpc.ServerInterceptor {
  const limit = pLimit(MAX_CONCURRENT_CALLS);
  return (_method, call) => {
    const reject = (error: unknown) => call.sendStatus(statusOf(intake.reject(error)));
    const ended = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const listener: grpc.ServerListener = {
      onReceiveMetadata(metadata, next) {
        try {
          intake.authenticate(metadata.get("authorization")[0]?.toString());
        } catch (error) {
          return reject(error);
        }
        timer = setTimeout(() => reject(new RequestError(503, "The request took too long.")), REQUEST_TIMEOUT_MS);
        limit(() => {
          if (ended.signal.aborted) return;
          const end = once(ended.signal, "abort");
          next(metadata);
          return end;
        });
      },
      // Called however the call ends.
      onCancel() {
        clearTimeout(timer);
        ended.abort();
      },
    };
    return new grpc.ServerInterceptingCall(call, { start: (next) => next(listener) });
  };
}

function statusOf({ grpcCode, message }: RequestError): { code: number; details: string } {
  return { code: grpcCode, details: message };
}
