import path from "node:path";
import { Command } from "commander";
import { commandLine, PROGRAM } from "../base/command-line.js";
import { RewindError } from "../base/errors.js";
import { ownPath, ownVersion } from "../base/own-files.js";
import { Cli, type Io } from "./cli.js";
import { findCommand, JOBS } from "./command-table.js";
import { reportFailure } from "./failure.js";

const STORE_HELP = "where sessions are kept: a folder or s3://bucket/prefix (default: $REWIND_STORE, else .rewind)";
const SESSION_HELP = `
A SESSION is an id or its unique prefix, a trace id, "latest", "latest-fork",
a folder, a .jsonl segment or a .rewind pack.

Exit codes: 0 fine, 1 a check failed, 2 bad usage or input, 3 drift.`;

/** Runs one command line, and gives its exit code. */
export async function runProgram(argv: string[], io: Io): Promise<number> {
  // Commander never sees the agent's command, so it cannot take a flag of the agent's for one of ours.
  const words = withPairsJoined(argv);
  const split = words.includes("--") ? words.indexOf("--") : words.length;
  const ours = words.slice(0, split);
  const program = new Command(PROGRAM);
  // A usage error can stop the parser before it reaches `--json`.
  const cli = new Cli(() => ({ json: ours.includes("--json"), ...program.opts() }), words.slice(split + 1), io);
  declareProgram(program, cli);
  try {
    await program.parseAsync(ours.length > 0 ? ours : ["--help"], { from: "user" });
    return cli.exitCode;
  } catch (error) {
    return reportFailure(error, cli, findCommand(program.args[0])?.name);
  }
}

/** Commander gives an option one word, and `--set-message` takes two, the first of which may look like a flag. */
function withPairsJoined(words: string[]): string[] {
  const at = words.indexOf("--set-message");
  if (at < 0 || words.slice(0, at).includes("--")) return words;
  const joined = `--set-message=${words.slice(at + 1, at + 3).join("\0")}`;
  return [...words.slice(0, at), joined, ...withPairsJoined(words.slice(at + 3))];
}

function declareProgram(program: Command, cli: Cli): void {
  program
    .description("A time-travel debugger for LLM agents: record a run, then replay it offline.")
    .version(ownVersion(), "-V, --version", "print the version")
    .option("--store <dir>", STORE_HELP)
    .option("--json", "print the result as JSON")
    .helpCommand(false)
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => [command.name(), ...command.aliases()].join(", "),
    })
    .configureOutput({
      writeOut: (text) => cli.out.stream.write(text),
      writeErr: (text) => cli.err.stream.write(text),
      outputError: () => {},
    })
    .addHelpText("afterAll", ({ command }) => `${SESSION_HELP}\nManual: ${manualFor(command)}`)
    .exitOverride()
    .hook("preSubcommand", (_, command) => load(command, cli));

  for (const [job, entries] of Object.entries(JOBS)) {
    for (const { name, alias, summary } of entries) {
      const command = program.command(name).description(summary).helpGroup(`${job}:`);
      if (alias) command.alias(alias);
    }
  }
  // Commander's own help command skips the hook above, and would show a command with no options.
  program
    .command("help [command]")
    .description("Show how to use a command")
    .helpGroup("Get started:")
    .action(async (name?: string) => {
      const command = program.commands.find((known) => [known.name(), ...known.aliases()].includes(name ?? ""));
      if (name && !command)
        throw new RewindError("BAD_INPUT", `Unknown command '${name}'.`, { next: commandLine("help") });
      if (command) await load(command, cli);
      (command ?? program).outputHelp();
    });
}

function manualFor(command: Command): string {
  const [page = ""] = (findCommand(command.name())?.page ?? "../../README.md").split("#");
  return path.join(ownPath("reference"), page);
}

async function load(command: Command, cli: Cli): Promise<void> {
  const entry = findCommand(command.name());
  if (!entry) return;
  if (cli.agentCommand.length > 0 && !entry.runsAgent) {
    const next = commandLine(entry.name, "--help");
    throw new RewindError("BAD_INPUT", `${entry.name} runs no agent, so it takes nothing after "--".`, { next });
  }
  (await entry.load()).declare(command, cli, async (name) => (await findCommand(name)?.load())?.operation);
}
