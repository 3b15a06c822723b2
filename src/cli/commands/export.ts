import { pipeline } from "node:stream/promises";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { exportSession } from "../../operations/export.js";
import { type Declare, ExitCode } from "../cli.js";

export const declare: Declare = (command, cli) => {
  command
    .argument("<session>")
    .option("--out <file>", "write OTLP JSON Lines to this file (default: stdout)")
    .option("--otlp <url>", "send the spans to this OTLP/HTTP endpoint")
    .option("--plain", "write every payload whole, however long the conversation")
    .action(async (session: string, { out, ...flags }: { out?: string; otlp?: string; plain?: boolean }) => {
      const result = await cli.run(exportSession, { session, out: out === "-" ? undefined : out, ...flags });
      if ("lines" in result) return pipeline(result.lines, cli.out.stream, { end: false });
      const { id, spans, rejected, file, url } = result;
      const places = [file, url].filter(Boolean).join(" and ");
      cli.printResult(result, () => safeLine(`Exported ${counted(spans - rejected, "span")} of "${id}" to ${places}.`));
      if (rejected > 0) cli.exitCode = ExitCode.checkFailed;
    });
};
