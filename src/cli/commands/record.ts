import type { Command } from "commander";
import { shownUrl, tracesUrl } from "../../../exporters/otlp/traces-url.js";
import { commandLine } from "../../base/command-line.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { APIS } from "../../providers/registry.js";
import { type Recording, recordCommand } from "../../runners/command/record-command.js";
import { readSession, type Session } from "../../session/session.js";
import { exitCodeOf, launchOf } from "../agent-run/launch.js";
import type { Cli } from "../cli.js";
import { addRedactionOptions, type RedactionOptions, redactionRulesOf } from "../options.js";

interface Options extends RedactionOptions {
  id?: string;
  plain?: boolean;
  proxy?: boolean;
  otlp?: string;
}

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] -- <command...>").option("--id <id>", "the session's name (default: the date and time)");
  addRedactionOptions(command)
    .option("--proxy", "capture through OPENAI_BASE_URL and ANTHROPIC_BASE_URL, for any language")
    .option("--plain", "store every payload whole, for fixtures that people review")
    .option("--otlp <url>", "also send the session to this OTLP/HTTP endpoint, when the run has ended")
    .allowExcessArguments()
    .action((options: Options) => record(cli, options, command.args));
}

async function record(cli: Cli, options: Options, strayWords: string[]): Promise<void> {
  if (cli.agentCommand.length === 0 || strayWords.length > 0) {
    const agent =
      cli.agentCommand.length > 0 ? cli.agentCommand : strayWords.length > 0 ? strayWords : ["node", "agent.mjs"];
    throw new RewindError("BAD_INPUT", 'record takes the agent\'s command after "--", and a name only through --id.', {
      next: commandLine("record", "--id", options.id ?? "first", "--", ...agent),
    });
  }
  const { store } = cli;
  const otlp = options.otlp === undefined ? undefined : tracesUrl(options.otlp);
  const recording = await recordCommand({
    ...launchOf(cli),
    store,
    id: options.id,
    plain: options.plain,
    proxy: options.proxy,
    rules: redactionRulesOf(options),
  });
  process.exitCode = exitCodeOf(recording.exit);

  for (const failure of recording.failures) cli.warn(`The recording is incomplete: ${failure}`);
  const files = store.isRemote ? recording.files : await store.read(recording.id);
  if (!files) return cli.warn(`Session "${recording.id}" is no longer in ${store.location}.`);
  const session = readSession(files, APIS);
  describe(cli, session, recording);
  if (otlp) await forward(cli, session, otlp);
  if (!cli.json) return;
  const { summarize } = await import("../../inspect/summary.js");
  cli.printJson({ ...(await summarize(session)), exitCode: process.exitCode });
}

/** The agent has run and its session is saved, so a failure here changes neither that nor the exit code. */
async function forward(cli: Cli, session: Session, url: URL): Promise<void> {
  try {
    const { sendSession } = await import("../send-session.js");
    const rejected = await sendSession(session, url, cli);
    if (rejected === 0) cli.err.print(`Sent ${counted(session.spans.length, "span")} to ${shownUrl(url)}.`);
  } catch (error) {
    cli.warn(`Session "${session.id}" is saved, but was NOT exported. ${messageOf(error)}`);
    cli.printNext(cli.suggest("export", session.id, "--otlp", shownUrl(url)));
  }
}

function describe(cli: Cli, session: Session, { processes }: Recording): void {
  const { id, steps, integrity, facts } = session;
  if (steps.length === 0) {
    const inProcess =
      processes === 0 ? "the command started no Node process" : "the agent made no call that we capture";
    const why = facts.proxy ? "the agent made no call to OPENAI_BASE_URL or ANTHROPIC_BASE_URL" : inProcess;
    cli.warn(`Session "${id}" captured nothing: ${why}.`);
    if (processes > 0 || facts.proxy) return;
    cli.printNext(cli.suggest("record", "--proxy", "--", ...(facts.command ?? [])));
    return;
  }
  const unsealed = integrity.state === "intact" ? "" : " It is unsealed: the run was cut off.";
  cli.err.print(`${cli.err.paint("green", `Recorded ${counted(steps.length, "step")}`)} as "${id}".${unsealed}`);
  const name = session.location === cli.store.locationOf(id) ? id : session.location;
  cli.printNext(cli.suggest("replay", name, "--", ...(facts.command ?? [])));
}
