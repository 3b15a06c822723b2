import type { Command } from "commander";
import { counted } from "../../base/quantities.js";
import { openSession } from "../../catalog/locate.js";
import { proxyVariables } from "../../runners/proxy/routes.js";
import { serveSession, type Tally } from "../../runners/proxy/serve-session.js";
import { placeholderWarnings } from "../../session/replayable.js";
import { proxyNotice } from "../agent-run/proxy-notice.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { endingSignal } from "../interruption.js";
import { addIgnoreOptions, portNumber } from "../options.js";
import { safeLine } from "../terminal.js";
import { printDrift } from "../views/drift.js";

const DEFAULT_PORT = 4320;
const STARTING_OVER = "Starting over for the client's next run.";

interface Options {
  port: number;
  ignore?: string[];
  ignorePattern?: string[];
}

export function declare(command: Command, cli: Cli): void {
  addIgnoreOptions(command)
    .argument("<session>")
    .option("--port <n>", "the loopback port; 0 takes any free one", portNumber, DEFAULT_PORT)
    .action((selector: string, options: Options) => serve(cli, selector, options));
}

async function serve(cli: Cli, selector: string, { port, ignore = [], ignorePattern = [] }: Options): Promise<void> {
  const session = await openSession(selector, cli.store);
  const server = await serveSession(session, {
    port,
    ignore: { paths: ignore, patterns: ignorePattern },
    onAllUsed: () => cli.err.print(`${cli.err.paint("green", "Every step was used.")} ${STARTING_OVER}`),
    onDrift(drift) {
      printDrift(cli, drift, { selector });
      cli.err.print(STARTING_OVER);
    },
    onWarning: (message) => cli.warn(message),
  });
  const signalled = endingSignal();

  const { origin, steps, tally } = server;
  const env = proxyVariables(origin);
  cli.err.print(proxyNotice(session, new Set(steps.map(({ step }) => step))));
  for (const warning of placeholderWarnings(steps, "will be")) cli.warn(warning);
  cli.err.print(`Serving ${counted(steps.length, "step")} of "${safeLine(session.id)}", to any API key. Ctrl-C stops.`);
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${value}`);
  // One line, so that a script can read it while we go on running.
  const address = JSON.stringify({ id: session.id, url: origin, steps: steps.length, env });
  cli.out.print(cli.json ? safeLine(address) : exports.join("\n"));

  await signalled;
  await server.close();
  cli.err.print(summaryOf(tally));
  process.exitCode = tally.drifted > 0 ? ExitCode.drift : ExitCode.fine;
}

function summaryOf({ served, completed, drifted, unused }: Tally): string {
  const unfinished = unused > 0 ? ` The last run left ${counted(unused, "step")} unused.` : "";
  return `Served ${counted(served, "step")}: ${counted(completed, "whole run")}, ${counted(drifted, "drift")}.${unfinished}`;
}
