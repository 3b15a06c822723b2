import type { Command } from "commander";
import { counted } from "../../base/quantities.js";
import { parseAge } from "../../base/time-spec.js";
import { type Pruned, pruneStore } from "../../catalog/prune/prune.js";
import type { Cli } from "../cli.js";
import { safeLine } from "../terminal.js";

interface Options {
  olderThan: string;
  dryRun?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command
    .requiredOption("--older-than <age>", "delete sessions whose last span is older than this, as in 30d or 12h")
    .option("--dry-run", "only list what would be deleted")
    .action(async ({ olderThan, dryRun }: Options) => {
      const cutoff = new Date(Math.max(0, Date.now() - parseAge(olderThan)));
      const pruned = await pruneStore(cli.store, cutoff, { dryRun });
      for (const { id, reason } of pruned.kept) cli.warn(`Kept "${safeLine(id)}": ${reason}.`);
      cli.printResult(pruned, () => describe(pruned, olderThan, cli));
    });
}

function describe({ dryRun, sessions, documents }: Pruned, age: string, cli: Cli): string {
  const store = safeLine(cli.store.location);
  if (sessions.length + documents.length === 0) return `No session in ${store} is older than ${age}.`;
  const results = documents.length > 0 ? ` and ${counted(documents.length, "search or blame result")}` : "";
  return [
    ...sessions.map(({ id, lastActive }) => `${cli.out.paint("dim", lastActive)}  ${safeLine(id)}`),
    ...documents,
    `${dryRun ? "Would delete" : "Deleted"} ${counted(sessions.length, "session")}${results} from ${store}.`,
    ...(dryRun ? [`next: ${cli.suggest("prune", "--older-than", age)}`] : []),
  ].join("\n");
}
