import type { Command } from "commander";
import { counted } from "../../base/quantities.js";
import { importFiles } from "../../catalog/received/importing.js";
import { type SessionSummary, summarize } from "../../inspect/summary.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { addRedactionOptions, type RedactionOptions, redactionRulesOf } from "../options.js";
import { renderSessionList } from "../views/session-list.js";

const MAX_PROBLEMS_SHOWN = 3;

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<files...>", "OTLP traces and logs: JSON, JSON Lines or protobuf, gzipped or not; - is stdin")
    .option("--id <id>", "put everything in one session of this name (default: one for each conversation)");
  addRedactionOptions(command).action(async (files: string[], options: RedactionOptions & { id?: string }) => {
    const settings = { id: options.id, rules: redactionRulesOf(options), warn: (text: string) => cli.warn(text) };
    const summaries: SessionSummary[] = [];
    for await (const session of importFiles(files, cli.store, settings)) {
      for (const gap of gapsOf(session)) cli.warn(`Session "${session.id}": ${gap}`);
      summaries.unshift(await summarize(session));
    }
    cli.printResult(summaries, () => describe(summaries, cli));
  });
}

function gapsOf({ spans, steps, problems }: Session): string[] {
  const dropped = (["attributes", "events", "links"] as const).flatMap((what) => {
    const count = spans.reduce((sum, span) => sum + (span.dropped?.[what] ?? 0), 0);
    return count > 0 ? [counted(count, what.slice(0, -1))] : [];
  });
  const unshown = problems.length - MAX_PROBLEMS_SHOWN;
  return [
    ...(steps.length === 0 ? ["None of its spans is a model or tool call that we know."] : []),
    ...(dropped.length > 0 ? [`Span limits dropped ${dropped.join(" and ")} before it was exported.`] : []),
    ...problems.slice(0, MAX_PROBLEMS_SHOWN),
    ...(unshown > 0 ? [`It has ${counted(unshown, "more problem")}, which doctor lists.`] : []),
  ];
}

function describe(summaries: SessionSummary[], cli: Cli): string {
  const [newest] = summaries;
  if (!newest) return "No session was made.";
  const next = cli.suggest(newest.fidelity === "incomplete" ? "doctor" : "inspect", newest.id);
  return [
    `Imported ${counted(summaries.length, "session")}.`,
    renderSessionList(summaries, cli.out),
    `next: ${next}`,
  ].join("\n");
}
