import { Argument, Option } from "commander";
import type * as z from "zod";
import { safeText } from "../../base/safe-text.js";
import { DEFAULT_FILE, quickstart, quickstartInput } from "../../operations/quickstart.js";
import type { Declare } from "../cli.js";
import { indent } from "../terminal.js";

type Input = z.infer<typeof quickstartInput>;

export const declare: Declare = (command, cli) => {
  const { provider: providers, manager: managers } = quickstartInput.shape;
  command
    .addArgument(new Argument("<provider>", "whom the starter calls").choices(providers.options))
    .addOption(new Option("--manager <name>", "your package manager").choices(managers.options).default("npm"))
    .addOption(new Option("--format <format>", "print the code alone").choices(["ts"]))
    .option("--out <file>", "write the code to a new TypeScript file, and never replace one")
    .action(async (provider: Input["provider"], options: Omit<Input, "provider"> & { format?: "ts" }) => {
      const result = await cli.run(quickstart, { provider, ...options });
      const { file, install, run, inspect } = result;
      const code = result.code.trimEnd();
      const steps = [
        `Install:\n${indent(install.join("\n"), "   ")}`,
        ...(file ? [] : [`Save this as ${DEFAULT_FILE}:\n\n${code}`]),
        `Record a run and replay it (set MODEL to choose the model):\n   ${run}`,
        `See its timeline:\n   ${inspect}`,
      ];
      const guide = steps.map((step, index) => `${index + 1}. ${step}`).join("\n\n");
      cli.printResult(result, () => {
        if (file) return safeText(`Wrote ${file}.\n\n${guide}`);
        return options.format ? code : guide;
      });
    });
};
