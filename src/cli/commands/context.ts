import type { Command } from "commander";
import { prompt } from "../../operations/context.js";
import type { Cli } from "../cli.js";
import { addStepChoice, stepChoiceOf } from "../options.js";
import { renderContext } from "../views/messages.js";

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.argument("<session>")).action(async (session: string, step: number | undefined, options) => {
    const context = await cli.run(prompt, { session, ...stepChoiceOf(step, options) });
    cli.printResult(context, () => renderContext(context, cli.out));
  });
}
