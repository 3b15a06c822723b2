import { safeLine } from "../../base/safe-text.js";
import type { Verification } from "../../inspect/verification.js";
import { verify } from "../../operations/inspect.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";

export const declare: Declare = (command, cli) => {
  command.argument("<session>").action(async (session: string) => {
    const { ok } = await cli.runAndPrint(verify, { session }, (found) => renderVerdict(found, session, cli));
    if (!ok) cli.exitCode = ExitCode.checkFailed;
  });
};

function renderVerdict({ id, ok, state, message }: Verification, selector: string, cli: Cli): string {
  const verdict = cli.out.paint(ok ? "green" : state === "altered" ? "red" : "yellow", state);
  const lines = [`Session "${safeLine(id)}" is ${verdict}.`, safeLine(message)];
  if (state === "altered") lines.push("next: Restore it from git or a backup, or record it again.");
  if (state === "unsealed") lines.push(`next: ${cli.suggest("inspect", selector)}`);
  return lines.join("\n");
}
