import { counted } from "../../base/quantities.js";
import { safeText } from "../../base/safe-text.js";
import { collect } from "../../operations/collect.js";
import type { Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { endingSignal } from "../interruption.js";
import { portNumber, REDACTION } from "../options.js";

export const declare: Declare = (command, cli) => {
  command
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .option("--port <n>", "the port for OTLP/HTTP, or 0 for any free one", portNumber, 4318)
    .option("--grpc-port <n>", "also receive OTLP/gRPC, on this port", portNumber)
    .option("--token-env <var>", "require the bearer token that this environment variable holds");
  addFlags(command, REDACTION).action(async (options: { host: string; port: number; tokenEnv?: string }) => {
    const { address, stored, close } = await cli.run(collect, options);
    const stopped = endingSignal();
    const { url, grpcUrl, store } = address;
    const text = `Receiving OTLP/HTTP at ${url}${grpcUrl ? ` and OTLP/gRPC at ${grpcUrl}` : ""} into ${store}`;
    // The JSON is on one line, so that a script can read it while we go on running.
    cli.out.print(cli.json ? JSON.stringify(address) : safeText(text));
    const token = options.tokenEnv ? ` OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$${options.tokenEnv}"` : "";
    const variables = safeText(`OTEL_EXPORTER_OTLP_ENDPOINT=${url}${token}`);
    if (!cli.json) cli.printNext(`run your app with ${variables}, then: ${cli.suggest("list")}`);
    await stopped;
    cli.err.print("Stopping: answering the requests in progress.");
    await close();
    cli.err.print(`Stored ${counted(stored.traces, "span")} and ${counted(stored.logs, "log record")}.`);
  });
};
