import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import type { Cli } from "../cli.js";
import { addRedactionOptions, type RedactionOptions, redactionRulesOf } from "../options.js";

interface Options extends RedactionOptions {
  id?: string;
  plain?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] -- <command...>").option("--id <id>", "the session's name (default: the date and time)");
  addRedactionOptions(command)
    .option("--plain", "store every payload whole, for fixtures that people review")
    .action(async (options: Options) => {
      redactionRulesOf(options);
      throw new RewindError("BAD_INPUT", `Recording ${cli.agentCommand.join(" ")} is not available yet.`);
    });
}
