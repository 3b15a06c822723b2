import { type Command, Option } from "commander";
import { counted } from "../../base/quantities.js";
import { forksOf } from "../../catalog/forks.js";
import { type TimelineFilter, timelineOf } from "../../inspect/timeline.js";
import { STEP_KINDS } from "../../session/step-kinds.js";
import type { Cli } from "../cli.js";
import { openForReading } from "../reading.js";
import { renderSessionList } from "../views/session-list.js";
import { renderTimeline } from "../views/timeline.js";

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<session>")
    .addOption(new Option("--kind <kind>", "only steps of this kind").choices(STEP_KINDS))
    .option("--errors", "only steps that failed, were aborted or never finished")
    .action((selector: string, filter: TimelineFilter) => inspect(selector, filter, cli));
}

export async function inspect(selector: string, filter: TimelineFilter, cli: Cli): Promise<void> {
  const session = await openForReading(selector, cli);
  const timeline = await timelineOf(session, filter);
  const forks = await forksOf(session, cli.store);
  cli.printResult({ ...timeline, forks }, () => {
    const forkList =
      forks.length > 0 ? ["", `${counted(forks.length, "fork")}:`, renderSessionList(forks, cli.out)] : [];
    return [renderTimeline(timeline, cli.out), ...forkList].join("\n");
  });
}
