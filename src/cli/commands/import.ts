import { counted } from "../../base/quantities.js";
import { importSessions } from "../../operations/import.js";
import type { Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { REDACTION } from "../options.js";
import { renderSessionList } from "../views/session-list.js";

export const declare: Declare = (command, cli) => {
  command
    .argument("<files...>", "OTLP traces and logs, or JSON from Jaeger, Langfuse, LangSmith or Phoenix; - is stdin")
    .option("--id <id>", "put everything in one session of this name (default: one for each conversation)");
  addFlags(command, REDACTION).action(async (files: string[], options: object) => {
    await cli.runAndPrint(importSessions, { files, ...options }, (sessions) => {
      const [newest] = sessions;
      if (!newest) return "No session was made.";
      const next = cli.suggest(newest.fidelity === "incomplete" ? "doctor" : "inspect", newest.id);
      return `Imported ${counted(sessions.length, "session")}.\n${renderSessionList(sessions, cli.out)}\nnext: ${next}`;
    });
  });
};
