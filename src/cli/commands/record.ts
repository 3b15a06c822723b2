import { commandLine } from "../../base/command-line.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { PROXIED } from "../../operations/agent.js";
import { outputWarnings, record, shownUrl, tracesUrl } from "../../operations/record.js";
import type { Session } from "../../session/session.js";
import { runnerOf } from "../agent-options.js";
import type { Cli, Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { MATCHING, REDACTION } from "../options.js";
import { explainEmpty } from "../views/verdict.js";

type Flags = { id?: string; proxy?: boolean; otlp?: string };

export const declare: Declare = (command, cli) => {
  command
    .usage("[options] -- <command...>")
    .description("Run an agent live and save a session. Ctrl-C ends the run and keeps the session")
    .option("--id <id>", "the session's name (default: the date and time)")
    .option("--proxy", `capture through ${PROXIED}, for any language`)
    .option("--no-proxy", "do not point the commands that the agent runs at the proxy")
    .option("--plain", "store every payload whole, for fixtures that people review")
    .option("--otlp <url>", "also send the session to this OTLP/HTTP endpoint, when the run has ended");
  addFlags(command, REDACTION, MATCHING.host)
    .allowExcessArguments()
    .action((flags: Flags) => run(cli, flags, command.args));
};

async function run(cli: Cli, flags: Flags, strayWords: string[]): Promise<void> {
  const runner = runnerOf(cli, flags);
  if (!runner || strayWords.length > 0) {
    const agent = [cli.agentCommand, strayWords].find((words) => words.length > 0) ?? ["node", "agent.mjs"];
    throw new RewindError("BAD_INPUT", 'record takes the agent\'s command after "--", and a name only through --id.', {
      next: commandLine("record", "--id", flags.id ?? "first", "--", ...agent),
    });
  }
  const otlp = flags.otlp === undefined ? undefined : tracesUrl(flags.otlp);
  const result = await cli.run(record, { ...flags, brief: !cli.json }, { runner });
  cli.exitCode = result.exitCode;
  const { session } = result.details;
  if (!session) return;
  describe(cli, session);
  if (otlp) await forward(cli, session, otlp);
  cli.printJson(result);
}

/** The agent has run and its session is saved, so a failure here changes neither that nor the exit code. */
async function forward(cli: Cli, session: Session, url: URL): Promise<void> {
  try {
    const { sendSession } = await import("../../operations/export.js");
    const rejected = await sendSession(session, url, cli.context);
    if (rejected === 0) cli.err.print(`Sent ${counted(session.spans.length, "span")} to ${shownUrl(url)}.`);
  } catch (error) {
    cli.warn(`Session "${session.id}" is saved, but was NOT exported. ${messageOf(error)}`);
    cli.printNext(cli.suggest("export", session.id, "--otlp", shownUrl(url)));
  }
}

function describe(cli: Cli, session: Session): void {
  const { id, location, steps, integrity, facts, problems } = session;
  const { command = [] } = facts;
  if (steps.length === 0) {
    explainEmpty(cli, session, command);
    return;
  }
  const unsealed = integrity.state === "intact" ? "" : " It is unsealed: the run was cut off.";
  cli.err.print(`${cli.err.paint("green", `Recorded ${counted(steps.length, "step")}`)} as "${id}".${unsealed}`);
  // The agent's processes have given their warnings already.
  for (const { message } of problems) if (!facts.warnings?.includes(message)) cli.warn(message);
  for (const warning of outputWarnings(session.tracks)) cli.warn(warning);
  if (problems.length > 0) cli.warn(`Session "${id}" is incomplete, for the reasons above, so its replay may stop.`);
  cli.printNext(cli.suggest("replay", location === cli.store.locationOf(id) ? id : location, "--", ...command));
}
