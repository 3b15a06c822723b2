import type { Command } from "commander";
import type { StepChoice } from "../../inspect/select-step.js";
import { show } from "../../operations/show.js";
import type { Cli } from "../cli.js";
import { addStepChoice, stepChoiceOf } from "../options.js";
import { renderStep } from "../views/step.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .option("--raw", "the headers and bodies as they were sent, with every parameter")
    .action(async (session: string, step: number | undefined, options: StepChoice & { raw?: boolean }) => {
      const detail = await cli.run(show, { session, ...stepChoiceOf(step, options) });
      cli.printResult(detail, () => renderStep(detail, cli.out, options.raw));
    });
}
