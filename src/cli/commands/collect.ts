import { type Command, InvalidArgumentError } from "commander";
import { type Receiver, startReceiver } from "../../../collector/receiver.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { prepareReceived } from "../../catalog/received/prepare.js";
import type { Cli } from "../cli.js";
import { endingSignal } from "../interruption.js";
import { addRedactionOptions, portNumber, type RedactionOptions, redactionRulesOf } from "../options.js";
import { safeText } from "../terminal.js";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1)$/;
const WARN_EVERY_MS = 60_000;
const MAX_KINDS_OF_WARNING = 100;

interface Options extends RedactionOptions {
  host: string;
  port: number;
  grpcPort?: number;
  tokenEnv?: string;
}

export function declare(command: Command, cli: Cli): void {
  command
    .option("--host <host>", "the address to listen on", hostName, "127.0.0.1")
    .option("--port <port>", "the port for OTLP/HTTP, or 0 for any free one", portNumber, 4318)
    .option("--grpc-port <port>", "also receive OTLP/gRPC, on this port", portNumber)
    .option("--token-env <var>", "require the bearer token that this environment variable holds");
  addRedactionOptions(command).action((options: Options) => collect(cli, options));
}

async function collect(cli: Cli, options: Options): Promise<void> {
  const { host, port, grpcPort, tokenEnv } = options;
  const token = tokenEnv === undefined ? undefined : tokenFrom(tokenEnv);
  const prepare = prepareReceived(new Redactor(redactionRulesOf(options)));
  const writer = cli.store.inbox.writer();
  const receiver = await startReceiver({ host, port, grpcPort, token, writer, prepare, onProblem: warner(cli) });
  const stopped = endingSignal();
  if (!token && !LOOPBACK.test(host)) {
    cli.warn(`Anyone who can reach ${host} can add sessions to the store. Require a token with --token-env.`);
  }
  announce(cli, receiver);
  await stopped;
  cli.err.print("Stopping: answering the requests in progress.");
  await receiver.close();
  const { traces, logs } = receiver.stored;
  cli.err.print(`Stored ${counted(traces, "span")} and ${counted(logs, "log record")}.`);
}

function announce(cli: Cli, { url, port, grpcUrl, grpcPort }: Receiver): void {
  const store = cli.store.location;
  // One line, so that a script can read it while we go on running.
  const address = JSON.stringify({ url, port, grpcUrl: grpcUrl ?? null, grpcPort: grpcPort ?? null, store });
  const grpc = grpcUrl ? ` and OTLP/gRPC at ${grpcUrl}` : "";
  cli.out.print(cli.json ? address : safeText(`Receiving OTLP/HTTP at ${url}${grpc} into ${store}`));
  if (cli.json) return;
  const next = `run your app with OTEL_EXPORTER_OTLP_ENDPOINT=${url}, then: ${cli.suggest("list")}`;
  cli.printNext(next);
}

/** A sender repeats its mistake with every batch, so each kind is told once a minute. */
function warner(cli: Cli): (message: string) => void {
  const told = new Set<string>();
  setInterval(() => told.clear(), WARN_EVERY_MS).unref();
  return (message) => {
    const kind = message.replace(/\d+/g, "");
    if (told.has(kind) || told.size >= MAX_KINDS_OF_WARNING) return;
    told.add(kind);
    cli.warn(message);
  };
}

function tokenFrom(name: string): string {
  const token = process.env[name]?.trim();
  if (token) return token;
  throw new RewindError("BAD_INPUT", `--token-env names the variable ${name}, which is not set or is empty.`, {
    next: "Set that variable to the token that senders must present.",
  });
}

/** To Node an empty host means every address, which an unset shell variable must not bring about. */
function hostName(value: string): string {
  const host = value.trim().replace(/^\[(.*)\]$/, "$1");
  if (host === "") throw new InvalidArgumentError("It must be a host name or an address.");
  return host;
}
