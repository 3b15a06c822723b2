import type { Command } from "commander";
import type { ToolChoice } from "../../inspect/step-detail.js";
import { tool } from "../../operations/tool.js";
import type { Cli } from "../cli.js";
import { addStepChoice, stepChoiceOf } from "../options.js";
import { renderStep } from "../views/step.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .option("--name <tool>", "the call of the tool with this name")
    .action(async (session: string, step: number | undefined, options: ToolChoice) => {
      const call = await cli.run(tool, { session, name: options.name, ...stepChoiceOf(step, options) });
      cli.printResult(call, () => renderStep(call, cli.out));
    });
}
