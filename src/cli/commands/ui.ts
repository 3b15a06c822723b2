import { safeLine } from "../../base/safe-text.js";
import { startUi, type UiOptions } from "../../ui/server/server.js";
import type { Declare } from "../cli.js";
import { endingSignal } from "../interruption.js";
import { portNumber } from "../options.js";

const DEFAULT_PORT = 4321;

export const declare: Declare = (command, cli, commandOperation) => {
  command
    .option("--port <n>", "the loopback port; 0 takes any free one", portNumber, DEFAULT_PORT)
    .option("--base-url <url>", "where the model calls of forks go")
    .action(async (options: Pick<UiOptions, "port" | "baseUrl">) => {
      const { store, env } = cli;
      const pasteable = (advice: string) => cli.pasteable(advice);
      const server = await startUi({ ...options, store, env, pasteable, commandOperation });
      const signalled = endingSignal();
      cli.err.print(`Showing ${safeLine(store.location)}. Open this address, and keep it to yourself. Ctrl-C stops.`);
      // One line, so that a script can read it while we go on running.
      cli.out.print(cli.json ? JSON.stringify({ url: server.url }) : server.url);
      await signalled;
      await server.close();
    });
};
