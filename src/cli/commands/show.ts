import { show } from "../../operations/steps.js";
import type { Declare } from "../cli.js";
import { addStepChoice, addTurnOption, stepAction } from "../options.js";
import { renderStep } from "../views/step.js";

export const declare: Declare = (command, cli) => {
  const action = stepAction<{ raw?: boolean }>((input) =>
    cli.runAndPrint(show, input, (step) => renderStep(step, cli.out, input.raw)),
  );
  addTurnOption(addStepChoice(command), "the last model call of this turn of a server's session")
    .option("--raw", "the headers and bodies as they were sent, with every parameter")
    .action(action);
};
