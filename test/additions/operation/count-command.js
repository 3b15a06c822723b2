/** Its command, as it would be written in src/cli/commands. */
import { countSteps } from "./count-steps.js";

export const operation = countSteps;

export function declare(command, cli) {
  command
    .argument("<session>")
    .option("--name-prefix <text>", "only steps whose name begins with this")
    .action(async (session, options) => {
      const result = await cli.run(countSteps, { session, ...options });
      cli.printResult(result, () => `${result.count} in ${result.id}`);
    });
}
