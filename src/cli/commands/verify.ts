import type { Command } from "commander";
import { safeLine } from "../../base/safe-text.js";
import type { Verification } from "../../inspect/verification.js";
import { verify } from "../../operations/verify.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";

export function declare(command: Command, cli: Cli): void {
  command.argument("<session>").action(async (session: string) => {
    const verification = await cli.run(verify, { session });
    cli.printResult(verification, () => renderVerdict(verification, session, cli));
    if (!verification.ok) cli.exitCode = ExitCode.checkFailed;
  });
}

function renderVerdict({ id, ok, state, message }: Verification, selector: string, cli: Cli): string {
  const verdict = cli.out.paint(ok ? "green" : state === "altered" ? "red" : "yellow", state);
  const lines = [`Session "${safeLine(id)}" is ${verdict}.`, safeLine(message)];
  if (state === "altered") lines.push("next: Restore it from git or a backup, or record it again.");
  if (state === "unsealed") lines.push(`next: ${cli.suggest("inspect", selector)}`);
  return lines.join("\n");
}
