import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Pruned } from "../../catalog/erasing/prune.js";
import { prune } from "../../operations/prune.js";
import type { Cli, Declare } from "../cli.js";
import { DRY_RUN } from "../options.js";

export const declare: Declare = (command, cli) => {
  command
    .requiredOption("--older-than <age>", "delete sessions whose last span is older than this, as in 30d or 12h")
    .addOption(DRY_RUN)
    .action(async (options: { olderThan: string }) => {
      await cli.runAndPrint(prune, options, (pruned) => describe(pruned, options.olderThan, cli));
    });
};

function describe({ dryRun, sessions, documents }: Pruned, age: string, cli: Cli): string {
  const store = safeLine(cli.store.location);
  if (sessions.length + documents.length === 0) return `No session in ${store} is older than ${age}.`;
  const results = documents.length > 0 ? ` and ${counted(documents.length, "result")}` : "";
  return [
    ...sessions.map(({ id, lastActive }) => `${cli.out.paint("dim", lastActive)}  ${safeLine(id)}`),
    ...documents,
    `${dryRun ? "Would delete" : "Deleted"} ${counted(sessions.length, "session")}${results} from ${store}.`,
    ...(dryRun ? [`next: ${cli.suggest("prune", "--older-than", age)}`] : []),
  ].join("\n");
}
