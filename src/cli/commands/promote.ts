import { Option } from "commander";
import { safeText } from "../../base/safe-text.js";
import { FRAMEWORK_NAMES, promote } from "../../operations/promote/promote.js";
import type { TestFramework } from "../../operations/promote/test-source.js";
import { type AgentFlags, addAgentOptions, DRIFT, GOALS, goalsOf, LIVE, runnerOf } from "../agent-options.js";
import type { Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { STEP } from "../options.js";

type Flags = AgentFlags & { out: string; runner?: TestFramework };

const RUNNER = "the test runner (default: pytest for a Python agent, else node)";

export const declare: Declare = (command, cli) => {
  command
    .usage("[options] <session> --out <dir> -- <command...>")
    .argument("<session>")
    .requiredOption("--out <dir>", "the folder for the test file and its session")
    .addOption(new Option("--runner <name>", RUNNER).choices(FRAMEWORK_NAMES))
    .option("--name <name>", "the name of the test and its file (default: the session's id)")
    .option("--force", "replace a test of that name, and its session");
  addAgentOptions(addFlags(command, DRIFT, STEP.turn, GOALS, LIVE.toolMiss, LIVE.baseUrl)).action(
    async (session: string, flags: Flags) => {
      const input = { ...flags, session, goal: goalsOf(flags) };
      const result = await cli.run(promote, input, { runner: runnerOf(cli, flags) });
      if (cli.json) return cli.printJson(result);
      const { awaitsFixAtStep, written } = result.details;
      const standing = result.passes
        ? "The test passes, offline."
        : `The test fails until the agent itself sends the edited request of step ${awaitsFixAtStep}. Put the fix in its code.`;
      cli.err.print(safeText(`Wrote ${written.join(" and ")}/. Commit both.\n${standing}`));
      cli.printNext(safeText(result.run));
    },
  );
};
