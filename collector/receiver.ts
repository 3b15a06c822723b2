import { option } from "../src/base/advice.js";
import { messageOf, RewindError } from "../src/base/errors.js";
import { listenHttp } from "./http-receiver.js";
import { hostAndPort, Intake, type IntakeOptions, type Listener } from "./intake.js";

/** Less than the ten seconds after which Docker follows SIGTERM with SIGKILL. */
export const DRAIN_TIMEOUT_MS = 8000;

export interface ReceiverOptions extends IntakeOptions {
  /** Default: 127.0.0.1. */
  host?: string;
  /** 0 takes any free port. */
  port: number;
  /** Default: no gRPC. */
  grpcPort?: number;
}

/** Resolves when the store has proved writable and every port is open. */
export async function startReceiver(options: ReceiverOptions) {
  const { host = "127.0.0.1", port, grpcPort, writer } = options;
  await writer.commit([]);
  const intake = new Intake(options);
  const http = await listenHttp(intake, host, port).catch((error) => {
    throw cannotListen(error, hostAndPort(host, port), "port");
  });
  let grpc: Listener | undefined;
  if (grpcPort !== undefined) {
    const { listenGrpc } = await import("./grpc-receiver.js");
    grpc = await listenGrpc(intake, host, grpcPort).catch(async (error) => {
      await close([http]);
      throw cannotListen(error, hostAndPort(host, grpcPort), "grpcPort");
    });
  }
  return {
    url: `http://${hostAndPort(host, http.port)}`,
    port: http.port,
    grpcUrl: grpc && `http://${hostAndPort(host, grpc.port)}`,
    grpcPort: grpc?.port,
    /** How many spans and log records have been acknowledged. */
    stored: intake.metrics.stored,
    close: () => close(grpc ? [http, grpc] : [http]),
  };
}

/** Answers the requests in progress, then stops. */
async function close(listeners: Listener[]): Promise<void> {
  const timers = listeners.map((listener) => setTimeout(listener.abort, DRAIN_TIMEOUT_MS));
  await Promise.all(listeners.map((listener) => listener.drain()));
  for (const timer of timers) clearTimeout(timer);
}

function cannotListen(cause: unknown, address: string, name: string): RewindError {
  // grpc-js keeps the system's code only in its message.
  const inUse = messageOf(cause).includes("EADDRINUSE");
  const message = `Cannot listen on ${address}: ${inUse ? "the port is in use." : messageOf(cause)}`;
  const next = inUse
    ? `Choose another with ${option(name)}, or ${option(name, 0)} for any free one.`
    : `Check ${option("host")} and ${option(name)}.`;
  return new RewindError("BAD_INPUT", message, { cause, next });
}
