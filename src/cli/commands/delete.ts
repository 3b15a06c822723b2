import { createInterface } from "node:readline/promises";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Deletion } from "../../catalog/erasing/plan-deletion.js";
import type { ListFilter } from "../../catalog/list-filter.js";
import { deleteSessions } from "../../operations/delete.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { addFlags } from "../flags.js";
import { DRY_RUN, FILTERS } from "../options.js";

export const declare: Declare = (command, cli) => {
  addFlags(command.argument("[session...]", "whole ids"), DRY_RUN, FILTERS)
    .option("--yes", "do not ask first on a terminal")
    .action(async (sessions: string[], { yes, ...flags }: ListFilter & { yes?: boolean; dryRun?: boolean }) => {
      const asks = !yes && process.stdin.isTTY;
      const confirm = asks ? (deletion: Deletion) => ask(deletion, cli) : undefined;
      const deleted = await cli.run(deleteSessions, { ...flags, sessions }, { confirm });
      const wasDeclined = deleted.dryRun && !flags.dryRun;
      cli.printResult(deleted, () => {
        if (wasDeclined) return "Nothing was deleted.";
        if (deleted.sessions.length === 0) return `No session in ${safeLine(cli.store.location)} is left to delete.`;
        const verdict = `${deleted.dryRun ? "Would delete" : "Deleted"} ${amount(deleted, cli)}.`;
        return [...(asks && !deleted.dryRun ? [] : lines(deleted)), verdict].join("\n");
      });
      if (wasDeclined || deleted.kept.length > 0) cli.exitCode = ExitCode.checkFailed;
    });
};

async function ask(deletion: Deletion, cli: Cli): Promise<boolean> {
  cli.err.print(lines(deletion).join("\n"));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const asked = terminal.question(`Delete ${amount(deletion, cli)}? This cannot be undone. [y/N] `).catch(() => "");
  const answer = await Promise.race([asked, closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function lines({ sessions, documents }: Deletion): string[] {
  return [...sessions.map(({ id, forkOf }) => (forkOf ? `${id}  (a fork of ${forkOf})` : id)), ...documents].map(
    safeLine,
  );
}

function amount({ sessions, documents }: Deletion, cli: Cli): string {
  const results = documents.length > 0 ? ` and ${counted(documents.length, "result")}` : "";
  return `${counted(sessions.length, "session")}${results} from ${safeLine(cli.store.location)}`;
}
