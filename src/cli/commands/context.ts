import type { Command } from "commander";
import { selectorOf } from "../../catalog/locate.js";
import type { StepChoice } from "../../inspect/select-step.js";
import { promptContext } from "../../inspect/step-detail.js";
import type { Cli } from "../cli.js";
import { addStepChoice, openForReading, stepChoiceOf } from "../reading.js";
import { renderContext } from "../views/messages.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>")).action(
    async (selector: string, number: number | undefined, options: StepChoice) => {
      const session = await openForReading(selector, cli);
      const choice = stepChoiceOf(number, options);
      const context = promptContext(session, choice, { selector: selectorOf(session, cli.store) });
      cli.printResult(context, () => renderContext(context, cli.out));
    },
  );
}
