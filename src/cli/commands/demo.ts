import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import type { Cli } from "../cli.js";

export function declare(command: Command, _cli: Cli): void {
  command.action(async () => {
    throw new RewindError("BAD_INPUT", "The demo is not available yet.");
  });
}
