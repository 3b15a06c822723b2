import type { Command } from "commander";
import { selectorOf } from "../../catalog/locate.js";
import { type StepChoice, selectStep } from "../../inspect/select-step.js";
import { stepDetail } from "../../inspect/step-detail.js";
import type { Cli } from "../cli.js";
import { addStepChoice, openForReading, stepChoiceOf } from "../reading.js";
import { renderStep } from "../views/step.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .option("--raw", "the headers and bodies as they were sent, with every parameter")
    .action(async (selector: string, number: number | undefined, options: StepChoice & { raw?: boolean }) => {
      const session = await openForReading(selector, cli);
      const step = selectStep(session, stepChoiceOf(number, options), { selector: selectorOf(session, cli.store) });
      const detail = await stepDetail(step, session);
      cli.printResult(detail, () => renderStep(detail, cli.out, options.raw));
    });
}
