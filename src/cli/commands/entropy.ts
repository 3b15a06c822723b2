import { type Command, Option } from "commander";
import { selectorOf } from "../../catalog/locate.js";
import { ENTROPY_SOURCES, type EntropyChoice, entropyDraw } from "../../inspect/entropy.js";
import type { Cli } from "../cli.js";
import { addStepChoice, openForReading, stepChoiceOf } from "../reading.js";
import { renderEntropy } from "../views/entropy.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>"))
    .addOption(new Option("--source <source>", "only values from this source").choices(ENTROPY_SOURCES))
    .action(async (selector: string, number: number | undefined, options: EntropyChoice) => {
      const session = await openForReading(selector, cli);
      const choice = { ...stepChoiceOf(number, options), source: options.source };
      const entropy = entropyDraw(session, choice, { selector: selectorOf(session, cli.store) });
      cli.printResult(entropy, () => renderEntropy(entropy, cli.out, options.source));
    });
}
