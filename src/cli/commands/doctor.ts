import type { Command } from "commander";
import { selectorOf } from "../../catalog/locate.js";
import { diagnose } from "../../inspect/diagnosis.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { openForReading } from "../reading.js";
import { renderDiagnosis } from "../views/diagnosis.js";

export function declare(command: Command, cli: Cli): void {
  command.argument("<session>").action(async (selector: string) => {
    const session = await openForReading(selector, cli);
    const found = await diagnose(session, selectorOf(session, cli.store));
    const diagnosis = { ...found, next: found.next.map((line) => cli.pasteable(line)) };
    cli.printResult(diagnosis, () => renderDiagnosis(diagnosis, cli.out));
    if (!diagnosis.readable) cli.exitCode = ExitCode.checkFailed;
  });
}
