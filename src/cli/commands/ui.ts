import type { Command } from "commander";
import { startUi } from "../../ui/server/server.js";
import type { Cli } from "../cli.js";
import { COMMANDS } from "../command-table.js";
import { endingSignal } from "../interruption.js";
import { portNumber } from "../options.js";
import { safeLine } from "../terminal.js";

const DEFAULT_PORT = 4321;

interface Options {
  port: number;
  baseUrl?: string;
}

export function declare(command: Command, cli: Cli): void {
  command
    .option("--port <n>", "the loopback port; 0 takes any free one", portNumber, DEFAULT_PORT)
    .option("--base-url <url>", "where the model calls of forks go")
    .action((options: Options) => ui(cli, options));
}

async function ui(cli: Cli, options: Options): Promise<void> {
  const { store } = cli;
  const server = await startUi({
    ...options,
    store,
    env: cli.env,
    pasteable: (advice) => cli.pasteable(advice),
    commandOperation: async (name) => (await COMMANDS.find((entry) => entry.name === name)?.load())?.operation,
  });
  const signalled = endingSignal();
  cli.err.print(`Showing ${safeLine(store.location)}. Open this address, and keep it to yourself. Ctrl-C stops.`);
  // One line, so that a script can read it while we go on running.
  cli.out.print(cli.json ? JSON.stringify({ url: server.url }) : server.url);
  await signalled;
  await server.close();
}
