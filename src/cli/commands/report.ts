import type { Command } from "commander";
import { RewindError } from "../../base/errors.js";
import { openSession } from "../../catalog/locate.js";
import { reportOn } from "../../operations/report/report.js";
import { prepareReportFolder, writeReportFolder } from "../../operations/report/report-folder.js";
import { failuresOf, reportMarkdown } from "../../operations/report/report-markdown.js";
import { staticPage } from "../../operations/report/static-page.js";
import { runAdapters } from "../agent-run/adapters.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { addRedactionOptions, type RedactionOptions, repeatable, scanRulesOf } from "../options.js";
import { safeJson, safeLine } from "../terminal.js";

interface Options extends RedactionOptions {
  out: string;
  force?: boolean;
  adapters?: string;
  showValues?: boolean;
  ignore?: string[];
  ignorePattern?: string[];
}

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<session>")
    .requiredOption("--out <dir>", "the folder for report.json, report.md and index.html")
    .option("--force", "replace files of those names that are not from a report")
    .option("--adapters <module>", "also feed the recorded inputs to this module's adapters, which run for real")
    .option("--show-values", "with --adapters, include the values that differ as well as their fingerprints")
    .option("--ignore <path>", "with --adapters, leave this JSON path out of matching (repeatable)", repeatable)
    .option("--ignore-pattern <re>", "with --adapters, leave text that matches out (repeatable)", repeatable);
  addRedactionOptions(command).action((selector: string, options: Options) => writeReport(cli, selector, options));
}

async function writeReport(cli: Cli, selector: string, options: Options): Promise<void> {
  const { out, force = false, adapters: module, showValues, ignore: paths, ignorePattern: patterns } = options;
  if (module === undefined && (showValues || paths || patterns)) {
    throw new RewindError("BAD_INPUT", "--show-values, --ignore and --ignore-pattern need --adapters MODULE.");
  }
  const rules = scanRulesOf(options, cli);
  const { store } = cli;
  const session = await openSession(selector, store);
  // Before the adapters, which have real effects.
  prepareReportFolder(out, force);
  const settings = { ignore: { paths, patterns }, showValues, redact: rules };
  const adapters = module === undefined ? undefined : await runAdapters(cli, session, module, settings);

  const { report, shown } = await reportOn(session, { store, rules, adapters });
  const files = writeReportFolder(out, {
    "report.json": `${safeJson(report)}\n`,
    "report.md": reportMarkdown(report),
    "index.html": await staticPage(shown),
  });
  const verdict = report.ok
    ? cli.out.paint("green", "No check failed.")
    : cli.out.paint("red", `A check failed: ${failuresOf(report).join("; ")}.`);
  const lines = [`Wrote a report on "${session.id}", with its prompts and answers:`, ...files].map(safeLine);
  cli.printResult(report, () => `${lines.join("\n  ")}\n${verdict}`);
  if (!report.ok) process.exitCode = adapters?.divergence ? ExitCode.drift : ExitCode.checkFailed;
}
