import type { Command } from "commander";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { counted, fileSize } from "../../base/quantities.js";
import { openSession } from "../../catalog/locate.js";
import { type PackResult, packSession } from "../../catalog/packing.js";
import type { Cli } from "../cli.js";
import { addRedactionOptions, type RedactionOptions, scanRulesOf } from "../options.js";
import { safeLine } from "../terminal.js";

export function declare(command: Command, cli: Cli): void {
  addRedactionOptions(command.argument("<session>").argument("<file>", "the pack to write, such as bug.rewind"))
    .option("--force", "replace the file if it exists")
    .action(async (selector: string, file: string, options: RedactionOptions & { force?: boolean }) => {
      const rules = scanRulesOf(options, cli);
      const session = await openSession(selector, cli.store);
      const result = packSession(session, file, { rules, force: options.force });
      if (session.integrity.state === "unsealed") cli.warn(`Session "${session.id}" is unsealed, and so is its pack.`);
      cli.printResult(result, () => describePack(result, file).map(safeLine).join("\n"));
    });
}

function describePack(
  { id, steps, bytes, rewritten, redactedSpans, placeholders }: PackResult,
  file: string,
): string[] {
  const names = placeholders.length > 0 ? `: ${placeholders.map(placeholder).join(", ")}` : "";
  return [
    `Packed "${id}" into ${file} (${counted(steps, "step")}, ${fileSize(bytes)}).`,
    redactedSpans > 0
      ? `Redacted more secrets in ${counted(redactedSpans, "span")}${names}.`
      : "The scan found no more secrets. Prompts and answers are in the pack as recorded.",
    ...(rewritten ? ["Only the packed copy was rewritten: the stored session is as it was."] : []),
  ];
}
