import { Option } from "commander";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { safeLine } from "../../base/safe-text.js";
import { keepHeapSmall } from "../../base/small-heap.js";
import type { ListFilter } from "../../catalog/list-filter.js";
import { STEP_KINDS } from "../../operations/for-views.js";
import { list } from "../../operations/list.js";
import type { Cli, Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { FILTERS } from "../options.js";
import { renderSessionList } from "../views/session-list.js";
import { printTimeline, type TimelineFlags } from "./inspect.js";

export const declare: Declare = (command, cli) => {
  addFlags(command.argument("[session]", "show this session's timeline instead, as inspect does"), FILTERS)
    .addOption(new Option("--kind <kind>").choices(STEP_KINDS).hideHelp())
    .addOption(new Option("--all").hideHelp())
    .action((selector: string | undefined, filter: ListFilter & TimelineFlags) => {
      const ofSteps = Object.keys(filter).find((name) => name === "kind" || name === "all");
      if (selector === undefined && ofSteps) throw new RewindError("BAD_INPUT", `--${ofSteps} needs a session.`);
      if (selector === undefined) return printList(filter, cli);
      const flag = Object.keys(filter).find((name) => !["kind", "all", "errors"].includes(name));
      if (flag) throw new RewindError("BAD_INPUT", `${option(flag)} chooses among sessions, not one's steps.`);
      return printTimeline(selector, filter, cli);
    });
};

async function printList(filter: ListFilter, cli: Cli): Promise<void> {
  keepHeapSmall();
  await cli.runAndPrint(list, filter, (sessions) => {
    if (sessions.length > 0) return renderSessionList(sessions, cli.out);
    const none = `No sessions to show in ${safeLine(cli.store.location)}.`;
    const isFiltered = Object.keys(filter).length > 0;
    return isFiltered ? none : `${none}\nRecord one: ${cli.suggest("record", "--", "node", "agent.js")}`;
  });
}
