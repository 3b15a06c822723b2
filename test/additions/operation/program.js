/** The command line, with the one registration that adds the operation. */
import { JOBS } from "../../../dist/src/cli/command-table.js";
import { runProgram } from "../../../dist/src/cli/program.js";

JOBS["Find and read sessions"].push({
  name: "count",
  summary: "Count a session's steps",
  page: "sessions.md",
  load: () => import("./count-command.js"),
});

process.exitCode = await runProgram(process.argv.slice(2), process);
