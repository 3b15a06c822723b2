import type { Command } from "commander";
import { newSessionId } from "../../../exporters/stores/session-id.js";
import { ownPath } from "../../base/own-files.js";
import { openSession } from "../../catalog/locate.js";
import { forkSettings } from "../../explore/edits.js";
import { fork } from "../../explore/fork.js";
import { diffSteps } from "../../inspect/diff/diff-steps.js";
import { selectStep } from "../../inspect/select-step.js";
import { forkCommand } from "../../runners/command/fork-command.js";
import { recordCommand } from "../../runners/command/record-command.js";
import { replayCommand } from "../../runners/command/replay-command.js";
import type { Cli } from "../cli.js";
import { startScriptedProvider } from "../demo/scripted-provider.js";
import { ExitCode } from "../failure.js";
import { indent } from "../terminal.js";
import { renderSideBySide } from "../views/side-by-side.js";

const FIX = "Never refund unless asked.";
const AGENT = ownPath("demo-agent");

export function declare(command: Command, cli: Cli): void {
  command.action(() => demo(cli));
}

async function demo(cli: Cli): Promise<void> {
  const { store, out } = cli;
  const id = `demo-${newSessionId()}`;
  const provider = await startScriptedProvider();
  const command = [process.execPath, AGENT];
  const keyless = { ...process.env, OPENAI_BASE_URL: provider.baseUrl, OPENAI_API_KEY: undefined };
  const offline = { command, stdout: "capture", env: keyless } as const;
  const live = { ...offline, env: { ...keyless, OPENAI_API_KEY: "not-a-real-key" } };

  try {
    const recording = await recordCommand({ ...live, store, id });
    const session = await openSession(id, store);
    const callsBefore = provider.calls();
    const replay = await replayCommand(session, offline);
    const replayCalls = provider.calls() - callsBefore;
    const matched =
      recording.exit.code === 0 && !replay.drift && replay.output === recording.output && replayCalls === 0;

    const step = selectStep(session, { step: 0 });
    const request = { store, id: `${id}-fix`, settings: forkSettings(step, { system: FIX }, {}) };
    const forked = await fork(session, request, (launch) => forkCommand(launch, live, {}));
    const fixed = forked.trace.reached("track_order") && !forked.trace.reached("refund_order");
    const sideBySide = renderSideBySide(await diffSteps(step, forked.step ?? step), out);

    const outputs = { recorded: recording.output, replayed: replay.output, forked: forked.run.result };
    cli.printResult({ id, matched, forkId: forked.child.id, fixed, ...outputs }, () =>
      [
        out.paint("bold", '1. Record. Asked "Where is order A-17?", a support agent calls the wrong tool.'),
        said(recording.output),
        out.paint("bold", `2. Replay, with no key. Calls to the provider: ${replayCalls}.`),
        said(replay.output),
        matched ? "   The same output, down to the ticket number." : out.paint("red", "   The replay did not match."),
        out.paint("bold", `3. Fork at step 0, with --system "${FIX}"`),
        said(String(forked.run.result)),
        "",
        sideBySide,
        "",
        `${out.paint("dim", "next:")} ${cli.suggest("diff", id, forked.child.id)}`,
        `      ${cli.suggest("ui")}`,
      ].join("\n"),
    );
    if (!matched || !fixed) process.exitCode = ExitCode.checkFailed;
  } finally {
    provider.close();
  }
}

function said(output: string): string {
  return indent(output.trimEnd(), "   > ");
}
