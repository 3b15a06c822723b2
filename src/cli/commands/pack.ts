import { counted, fileSize } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { PackResult } from "../../catalog/packing.js";
import { placeholder } from "../../operations/for-views.js";
import { pack } from "../../operations/pack.js";
import type { Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { REDACTION } from "../options.js";

export const declare: Declare = (command, cli) => {
  addFlags(command.argument("<session>").argument("<file>", "the pack to write, such as bug.rewind"), REDACTION)
    .option("--force", "replace the file if it exists")
    .action(async (session: string, file: string, options: object) => {
      await cli.runAndPrint(pack, { session, file, ...options }, (packed) =>
        describe(packed, file).map(safeLine).join("\n"),
      );
    });
};

function describe({ id, steps, bytes, rewritten, redactedSpans, placeholders }: PackResult, file: string): string[] {
  const names = placeholders.length > 0 ? `: ${placeholders.map(placeholder).join(", ")}` : "";
  return [
    `Packed "${id}" into ${file} (${counted(steps, "step")}, ${fileSize(bytes)}).`,
    redactedSpans > 0
      ? `Redacted more secrets in ${counted(redactedSpans, "span")}${names}.`
      : "The scan found no more secrets. Prompts and answers are in the pack as recorded.",
    ...(rewritten ? ["Only the packed copy was rewritten: the stored session is as it was."] : []),
  ];
}
