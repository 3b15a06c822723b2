import type { Command } from "commander";
import { counted } from "../../base/quantities.js";
import { importSessions } from "../../operations/import.js";
import type { Cli } from "../cli.js";
import { addRedactionOptions } from "../options.js";
import { renderSessionList } from "../views/session-list.js";

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<files...>", "OTLP traces and logs: JSON, JSON Lines or protobuf, gzipped or not; - is stdin")
    .option("--id <id>", "put everything in one session of this name (default: one for each conversation)");
  addRedactionOptions(command).action(async (files: string[], options: object) => {
    const sessions = await cli.run(importSessions, { files, ...options });
    cli.printResult(sessions, () => {
      const [newest] = sessions;
      if (!newest) return "No session was made.";
      const next = cli.suggest(newest.fidelity === "incomplete" ? "doctor" : "inspect", newest.id);
      return `Imported ${counted(sessions.length, "session")}.\n${renderSessionList(sessions, cli.out)}\nnext: ${next}`;
    });
  });
}
