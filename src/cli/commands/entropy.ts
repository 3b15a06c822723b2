import { type Command, Option } from "commander";
import type { EntropyChoice } from "../../inspect/entropy.js";
import { entropy } from "../../operations/entropy.js";
import { ENTROPY_SOURCES } from "../../operations/for-views.js";
import type { Cli } from "../cli.js";
import { addStepChoice, stepChoiceOf } from "../options.js";
import { renderEntropy } from "../views/entropy.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .addOption(new Option("--source <source>", "only values from this source").choices(ENTROPY_SOURCES))
    .action(async (session: string, step: number | undefined, options: EntropyChoice) => {
      const drawn = await cli.run(entropy, { session, source: options.source, ...stepChoiceOf(step, options) });
      cli.printResult(drawn, () => renderEntropy(drawn, cli.out, options.source));
    });
}
