import path from "node:path";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { headlineOf } from "../../operations/report/session-report.js";
import { REPORT_FILES, report } from "../../operations/report.js";
import { guardProcess } from "../adapters.js";
import { type Declare, ExitCode } from "../cli.js";
import { addFlags } from "../flags.js";
import { ADAPTERS, MATCHING, REDACTION } from "../options.js";

export const declare: Declare = (command, cli) => {
  command
    .argument("<session>")
    .requiredOption("--out <dir>", "the folder for report.json, report.md and index.html")
    .option("--force", "replace files of those names that are not from a report");
  addFlags(command, REDACTION, ADAPTERS, MATCHING.path, MATCHING.pattern).action(
    async (session: string, options: { out: string; adapters?: string }) => {
      const run = () => cli.run(report, { session, ...options });
      const result = await (options.adapters === undefined ? run() : guardProcess(cli, run));
      const headline = headlineOf(result);
      const verdict = `${headline.run} ${cli.out.paint(result.ok ? "green" : "red", headline.checks)}`;
      const files = REPORT_FILES.map((name) => path.join(options.out, name));
      const forks = result.comparisons.length > 0 ? ` and ${counted(result.comparisons.length, "fork")}` : "";
      const lines = [`Wrote a report on "${result.session.id}"${forks}, with the prompts and answers:`, ...files].map(
        safeLine,
      );
      cli.printResult(result, () => `${lines.join("\n  ")}\n${verdict}`);
      if (!result.ok) cli.exitCode = result.adapters?.divergence ? ExitCode.drift : ExitCode.checkFailed;
    },
  );
};
