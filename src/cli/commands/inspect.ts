import { Option } from "commander";
import { counted } from "../../base/quantities.js";
import type { TimelineFilter } from "../../inspect/timeline.js";
import { STEP_KINDS } from "../../operations/for-views.js";
import { inspect } from "../../operations/inspect.js";
import type { Cli, Declare } from "../cli.js";
import { renderSessionList } from "../views/session-list.js";
import { renderTimeline } from "../views/timeline.js";

export const declare: Declare = (command, cli) => {
  command
    .argument("<session>")
    .addOption(new Option("--kind <kind>", "only steps of this kind").choices(STEP_KINDS))
    .option("--errors", "only steps that failed, were aborted or never finished")
    .action((session: string, filter: TimelineFilter) => printTimeline(session, filter, cli));
};

export async function printTimeline(session: string, filter: TimelineFilter, cli: Cli): Promise<void> {
  await cli.runAndPrint(inspect, { session, ...filter }, ({ forks, ...timeline }) => {
    const forkList = `\n\n${counted(forks.length, "fork")}:\n${renderSessionList(forks, cli.out)}`;
    return renderTimeline(timeline, cli.out) + (forks.length > 0 ? forkList : "");
  });
}
