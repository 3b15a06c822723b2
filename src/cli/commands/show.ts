import { RewindError } from "../../base/errors.js";
import type { RowId } from "../../inspect/row-id.js";
import type { StepChoice } from "../../inspect/select-step.js";
import { show, showGroup } from "../../operations/steps.js";
import type { Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { addStepChoice, STEP, stepAction, wholeNumber } from "../options.js";
import { renderGroup } from "../views/group.js";
import { renderStep } from "../views/step.js";

export const declare: Declare = (command, cli) => {
  const action = stepAction<{ raw?: boolean }>((input) =>
    cli.runAndPrint(show, input, (step) => renderStep(step, cli.out, input.raw)),
  );
  const stepOrGroup = (text: string) => (/^g\d+$/.test(text) ? text : wholeNumber(text));
  command.description(
    "Show one step whole, with the files that it changed, or one group. With --turn, the turn's last model call",
  );
  addStepChoice(command, "the step's number, from 0, or a group's id, such as g0", stepOrGroup);
  addFlags(command, STEP.turn)
    .option("--raw", "the headers and bodies as they were sent, with every parameter")
    .action(async (session: string, chosen: RowId | undefined, flags: StepChoice) => {
      if (typeof chosen !== "string") return action(session, chosen, flags);
      const other = ["step", "site", "turn"].find((flag) => flag in flags);
      if (other) throw new RewindError("BAD_INPUT", `--${other} chooses a step, and ${chosen} is a group.`);
      await cli.runAndPrint(showGroup, { session, group: chosen }, (group) => renderGroup(group, cli.out));
    });
};
