import { completeCommands } from "../../base/advice.js";
import { commandLine } from "../../base/command-line.js";
import { ownPath } from "../../base/own-files.js";
import { safeText } from "../../base/safe-text.js";
import { agentRunner } from "../../operations/agent.js";
import { type ForkOutput, fork } from "../../operations/fork.js";
import { newSessionId, record } from "../../operations/record.js";
import { replay } from "../../operations/replay.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { startScriptedProvider } from "../demo/scripted-provider.js";
import { invocationOf } from "../invocation.js";
import { indent } from "../terminal.js";
import { renderSideBySide } from "../views/side-by-side.js";

const FIX = "Never refund unless asked.";
const AGENT = ownPath("demo-agent");

export const declare: Declare = (command, cli) => {
  command.action(() => demo(cli));
};

async function demo(cli: Cli): Promise<void> {
  const { out } = cli;
  const id = `demo-${newSessionId()}`;
  const provider = await startScriptedProvider();
  const agentWith = (OPENAI_API_KEY?: string) => {
    const env = { ...cli.env, OPENAI_BASE_URL: provider.baseUrl, OPENAI_API_KEY };
    return { runner: agentRunner({ command: [process.execPath, AGENT] }, { stdout: "capture", env }) };
  };
  const [offline, live] = [agentWith(), agentWith("not-a-real-key")];
  try {
    const recording = await cli.run(record, { id, brief: true }, live);
    const recorded = String(recording.details.outcome.result);
    const callsBefore = provider.callsAnswered();
    const again = await cli.run(replay, { session: id }, offline);
    const replayed = String(again.details.outcome.result);
    const replayCalls = provider.callsAnswered() - callsBefore;
    const matched = recording.exitCode === 0 && again.matched && replayed === recorded && replayCalls === 0;

    const fix = { session: id, step: 0, id: `${id}-fix`, edits: { system: FIX } };
    const child = (await cli.run(fork, fix, live)) as ForkOutput;
    const { trace } = child.details.forked;
    const fixed = trace.reached("track_order") && !trace.reached("refund_order");
    const compared = await child.details.compare();
    const suggest = (...words: string[]) => safeText(completeCommands(commandLine(...words), invocationOf(cli)));
    const outputs = { recorded, replayed, forked: String(trace.result) };
    cli.printResult({ id, matched, forkId: child.id, fixed, ...outputs }, () =>
      [
        out.paint("bold", '1. Record. Asked "Where is order A-17?", a support agent calls the wrong tool.'),
        said(recorded),
        out.paint("bold", `2. Replay, with no key. Calls to the provider: ${replayCalls}.`),
        said(replayed),
        matched ? "   The same output, down to the ticket number." : out.paint("red", "   The replay did not match."),
        out.paint("bold", `3. Fork at step 0, with --system "${FIX}"`),
        said(outputs.forked),
        "",
        compared ? renderSideBySide(compared, out) : "",
        "",
        `${out.paint("dim", "next:")} ${suggest("diff", id, child.id)}`,
        `      ${suggest("ui")}`,
      ].join("\n"),
    );
    if (!matched || !fixed) cli.exitCode = ExitCode.checkFailed;
  } finally {
    provider.close();
  }
}

function said(output: string): string {
  return indent(output.trimEnd(), "   > ");
}
