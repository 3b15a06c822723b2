import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { otlpLines } from "../../../exporters/otlp/batches.js";
import { shownUrl, tracesUrl } from "../../../exporters/otlp/traces-url.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { openSession } from "../../catalog/locate.js";
import { outgoingSpans } from "../../catalog/received/exporting.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { sendSession } from "../send-session.js";
import { safeLine } from "../terminal.js";

interface Options {
  out?: string;
  otlp?: string;
}

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<session>")
    .option("--out <file>", "write OTLP JSON Lines to this file (default: stdout)")
    .option("--otlp <url>", "send the spans to this OTLP/HTTP endpoint")
    .action((selector: string, options: Options) => exportSession(selector, options, cli));
}

async function exportSession(selector: string, { out, otlp }: Options, cli: Cli): Promise<void> {
  const url = otlp === undefined ? undefined : tracesUrl(otlp);
  const file = out === "-" ? undefined : out;
  const session = await openSession(selector, cli.store);
  const outgoing = outgoingSpans(session);
  const { id, spans, integrity } = session;
  if (integrity.state === "unsealed") cli.warn(`Session "${id}" is unsealed, so its last calls may be missing.`);
  if (file === undefined && !url) return pipeline(otlpLines(outgoing), process.stdout, { end: false });

  if (file !== undefined) await writeWhole(file, otlpLines(outgoing));
  const rejected = url ? await sendSession(session, url, cli) : 0;
  if (rejected > 0) process.exitCode = ExitCode.checkFailed;
  const result = { id, spans: spans.length, rejected, file: file ?? null, url: url ? shownUrl(url) : null };
  const places = [result.file, result.url].filter(Boolean).join(" and ");
  cli.printResult(result, () =>
    safeLine(`Exported ${counted(spans.length - rejected, "span")} of "${id}" to ${places}.`),
  );
}

/** Half a file would pass for a shorter session. A pipe or a device cannot be replaced, and is written directly. */
async function writeWhole(file: string, lines: Iterable<string>): Promise<void> {
  const isSpecial = fs.existsSync(file) && !fs.lstatSync(file).isFile();
  const staging = `${file}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    await fs.promises.writeFile(isSpecial ? file : staging, lines);
    if (!isSpecial) fs.renameSync(staging, file);
  } catch (cause) {
    if (fs.existsSync(staging)) fs.rmSync(staging);
    const why = messageOf(cause).replace(staging, file);
    throw new RewindError("BAD_INPUT", `Cannot write ${file}: ${why}`, {
      next: "Choose another file with --out.",
      cause,
    });
  }
}
