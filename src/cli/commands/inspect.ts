import { type Command, Option } from "commander";
import { STEP_KINDS } from "../../session/step.js";
import { type TimelineFilter, timelineOf } from "../../session/timeline.js";
import type { Cli } from "../cli.js";
import { openForReading } from "../reading.js";
import { drawTimeline } from "../views/timeline.js";

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<session>")
    .addOption(new Option("--kind <kind>", "only steps of this kind").choices(STEP_KINDS))
    .option("--errors", "only steps that failed, were aborted or never finished")
    .action((selector: string, filter: TimelineFilter) => inspect(selector, filter, cli));
}

export async function inspect(selector: string, filter: TimelineFilter, cli: Cli): Promise<void> {
  const timeline = await timelineOf(await openForReading(selector, cli), filter);
  cli.printResult(timeline, () => drawTimeline(timeline, cli.out));
}
