import { safeLine } from "../../base/safe-text.js";
import { startUi, type UiOptions } from "../../ui/server/server.js";
import { LIVE } from "../agent-options.js";
import type { Declare } from "../cli.js";
import { endingSignal } from "../interruption.js";
import { invocationOf } from "../invocation.js";
import { portNumber } from "../options.js";

const DEFAULT_PORT = 4321;

export const declare: Declare = (command, cli, commandOperation) => {
  command
    .option("--host <host>", "the address to listen on; any but loopback needs --token-env", "127.0.0.1")
    .option("--port <n>", "the port; 0 takes any free one", portNumber, DEFAULT_PORT)
    .option("--token-env <var>", "require the token that this variable holds (default: a new one at each start)")
    .option("--read-only", "spend nothing and write nothing (default on any address but loopback)")
    .option("--no-read-only", "let whoever has the token fork a call, on your keys")
    .addOption(LIVE.baseUrl)
    .action(async (options: Pick<UiOptions, "host" | "port" | "tokenEnv" | "readOnly" | "baseUrl">) => {
      const { store, env } = cli;
      const { url, isReadOnly, close } = await startUi({
        ...options,
        store,
        env,
        invocation: invocationOf(env, store),
        commandOperation,
      });
      const signalled = endingSignal();
      const how = options.tokenEnv ? `It asks for the token in ${options.tokenEnv}` : "Keep it to yourself";
      const what = `Showing ${safeLine(store.location)}${isReadOnly ? ", read-only" : ""}`;
      cli.err.print(`${what}. Open this address. ${how}. Ctrl-C stops.`);
      // One line, so that a script can read it while we go on running.
      cli.out.print(cli.json ? JSON.stringify({ url }) : url);
      await signalled;
      await close();
    });
};
