import { RewindError } from "../../base/errors.js";
import type { RowId } from "../../inspect/row-id.js";
import type { StepChoice } from "../../inspect/select-step.js";
import { show, showGroup } from "../../operations/steps.js";
import type { Declare } from "../cli.js";
import { addStepChoice, addTurnOption, stepAction, wholeNumber } from "../options.js";
import { renderGroup } from "../views/group.js";
import { renderStep } from "../views/step.js";

export const declare: Declare = (command, cli) => {
  const action = stepAction<{ raw?: boolean }>((input) =>
    cli.runAndPrint(show, input, (step) => renderStep(step, cli.out, input.raw)),
  );
  const stepOrGroup = (text: string) => (/^g\d+$/.test(text) ? text : wholeNumber(text));
  addStepChoice(command, "the step's number, from 0, or a group's id, such as g0", stepOrGroup);
  addTurnOption(command, "the last model call of this turn of a server's session")
    .option("--raw", "the headers and bodies as they were sent, with every parameter")
    .action(async (session: string, chosen: RowId | undefined, flags: StepChoice) => {
      if (typeof chosen !== "string") return action(session, chosen, flags);
      const other = ["step", "site", "turn"].find((flag) => flag in flags);
      if (other) throw new RewindError("BAD_INPUT", `--${other} chooses a step, and ${chosen} is a group.`);
      await cli.runAndPrint(showGroup, { session, group: chosen }, (group) => renderGroup(group, cli.out));
    });
};
