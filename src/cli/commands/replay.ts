import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import { openSession } from "../../session/locate.js";
import { refuseAltered } from "../../session/session.js";
import type { Cli } from "../cli.js";

export function declare(command: Command, cli: Cli): void {
  command
    .usage("[options] <session> [-- <command...>]")
    .argument("<session>")
    .action(async (selector: string) => {
      refuseAltered(await openSession(selector, cli.store));
      throw new RewindError("BAD_INPUT", "Replay is not available yet.");
    });
}
