import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { newSessionId } from "../../../exporters/stores/session-id.js";
import { recordCommand } from "../../capture/launch/record-command.js";
import { replayCommand } from "../../capture/launch/replay-command.js";
import { openSession } from "../../session/locate.js";
import type { Cli } from "../cli.js";
import { startScriptedProvider } from "../demo/scripted-provider.js";
import { ExitCode } from "../failure.js";
import { indent } from "../terminal.js";
import { renderTimeline } from "../views/timeline.js";

const AGENT = fileURLToPath(new URL("../../../../examples/demo/agent.mjs", import.meta.url));

export function declare(command: Command, cli: Cli): void {
  command.action(() => demo(cli));
}

async function demo(cli: Cli): Promise<void> {
  const { store, out } = cli;
  const id = `demo-${newSessionId()}`;
  const provider = await startScriptedProvider();
  const launch = { command: [process.execPath, AGENT], stdout: "capture" } as const;
  const keyless = { ...process.env, OPENAI_BASE_URL: provider.baseUrl, OPENAI_API_KEY: undefined };

  const env = { ...keyless, OPENAI_API_KEY: "not-a-real-key" };
  const recording = await recordCommand({ ...launch, env, store, id }).finally(provider.close);
  const session = await openSession(id, store);
  const replay = await replayCommand(session, { ...launch, env: keyless });
  const matched = recording.exit.code === 0 && !replay.drift && replay.output === recording.output;

  const timeline = await renderTimeline(session, out);
  cli.printResult({ id, matched, recorded: recording.output, replayed: replay.output }, () =>
    [
      out.paint("bold", '1. Record. A customer asks a support agent "Where is order A-17?"'),
      indent(recording.output, "   > "),
      timeline,
      "",
      out.paint("bold", "2. Replay, with the provider stopped and no key."),
      indent(replay.output, "   > "),
      matched ? "The same output, down to the ticket number." : out.paint("red", "The replay did not match."),
      `${out.paint("dim", "next:")} ${cli.suggest("show", id, 0)}`,
    ].join("\n"),
  );
  if (!matched) process.exitCode = ExitCode.checkFailed;
}
