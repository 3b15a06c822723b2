import { prompt } from "../../operations/steps.js";
import type { Declare } from "../cli.js";
import { addStepChoice, stepAction } from "../options.js";
import { renderContext } from "../views/messages.js";

export const declare: Declare = (command, cli) => {
  addStepChoice(command).action(
    stepAction((input) => cli.runAndPrint(prompt, input, (seen) => renderContext(seen, cli.out))),
  );
};
