import { tool } from "../../operations/steps.js";
import type { Declare } from "../cli.js";
import { addStepChoice, stepAction } from "../options.js";
import { renderStep } from "../views/step.js";

export const declare: Declare = (command, cli) => {
  addStepChoice(command)
    .option("--name <tool>", "the call of the tool with this name")
    .action(stepAction((input) => cli.runAndPrint(tool, input, (call) => renderStep(call, cli.out))));
};
