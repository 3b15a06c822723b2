import type { Command } from "commander";
import { doctor } from "../../operations/doctor.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { renderDiagnosis } from "../views/diagnosis.js";

export function declare(command: Command, cli: Cli): void {
  command.argument("<session>").action(async (session: string) => {
    const found = await cli.run(doctor, { session });
    const diagnosis = { ...found, next: found.next.map((line) => cli.pasteable(line)) };
    cli.printResult(diagnosis, () => renderDiagnosis(diagnosis, cli.out));
    if (!diagnosis.readable) cli.exitCode = ExitCode.checkFailed;
  });
}
