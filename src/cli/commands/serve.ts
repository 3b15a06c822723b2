import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Drift } from "../../engine/drift.js";
import { serve } from "../../operations/serve.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { addFlags } from "../flags.js";
import { endingSignal } from "../interruption.js";
import { MATCHING, portNumber } from "../options.js";
import { printDrift } from "../views/drift.js";

const DEFAULT_PORT = 4320;
const STARTING_OVER = "Starting over for the client's next run.";

export const declare: Declare = (command, cli) => {
  addFlags(command, MATCHING.path, MATCHING.pattern, MATCHING.header)
    .argument("<session>")
    .option("--port <n>", "the loopback port; 0 takes any free one", portNumber, DEFAULT_PORT)
    .action((session: string, flags: { port: number }) => run(cli, session, flags));
};

async function run(cli: Cli, session: string, flags: { port: number }): Promise<void> {
  const events = {
    onAllUsed: () => cli.err.print(`${cli.err.paint("green", "Every step was used.")} ${STARTING_OVER}`),
    onDrift(drift: Drift) {
      printDrift(cli, drift, { selector: session });
      cli.err.print(STARTING_OVER);
    },
  };
  const result = await cli.run(serve, { ...flags, session }, events);
  const signalled = endingSignal();
  cli.err.print(`Serving ${counted(result.steps, "step")} of "${safeLine(result.id)}", to any API key. Ctrl-C stops.`);
  const exports = Object.entries(result.env).map(([name, value]) => `export ${name}=${value}`);
  // One line, so that a script can read it while we go on running.
  cli.out.print(cli.json ? safeLine(JSON.stringify(result)) : exports.join("\n"));

  await signalled;
  const { close, tally } = result.details.server;
  await close();
  const { served, completed, drifted, unused } = tally;
  const unfinished = unused > 0 ? ` The last run left ${counted(unused, "step")} unused.` : "";
  const runs = `${counted(completed, "whole run")}, ${counted(drifted, "drift")}`;
  cli.err.print(`Served ${counted(served, "step")}: ${runs}.${unfinished}`);
  if (drifted > 0) cli.exitCode = ExitCode.drift;
}
