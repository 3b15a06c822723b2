import type { Command } from "commander";
import { selectorOf } from "../../catalog/locate.js";
import { type ToolChoice, toolCall } from "../../inspect/tool-call.js";
import type { Cli } from "../cli.js";
import { addStepChoice, openForReading, stepChoiceOf } from "../reading.js";
import { renderStep } from "../views/step.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .option("--name <tool>", "the call of the tool with this name")
    .action(async (selector: string, number: number | undefined, options: ToolChoice) => {
      const session = await openForReading(selector, cli);
      const choice = { ...stepChoiceOf(number, options), name: options.name };
      const call = await toolCall(session, choice, { selector: selectorOf(session, cli.store) });
      cli.printResult(call, () => renderStep(call, cli.out));
    });
}
