import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { checkout } from "../../operations/checkout.js";
import { type Declare, ExitCode } from "../cli.js";
import { addStepChoice, stepAction } from "../options.js";

export const declare: Declare = (command, cli) => {
  addStepChoice(command)
    .requiredOption("--out <dir>", "a new or empty folder")
    .action(
      stepAction<{ out: string }>(async (input) => {
        const result = await cli.run(checkout, input);
        const { id, step, path, changed, missing } = result;
        const when = step === null ? "at its end" : `after step ${step}`;
        const lacking = missing.length > 0 ? `, without ${counted(missing.length, "file")}` : "";
        const done = `Wrote the project of "${safeLine(id)}" as it stood ${when} to ${safeLine(path)}${lacking}.`;
        cli.printResult(result, () => `${done}\nThe run had changed ${counted(changed.length, "file")} by then.`);
        if (missing.length > 0) cli.exitCode = ExitCode.checkFailed;
      }),
    );
};
