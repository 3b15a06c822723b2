import { systemCodeOf } from "../base/errors.js";
import { exitAfterUserModules } from "../operations/for-setup.js";
import { runProgram } from "./program.js";

// A reader such as `head` may leave early. The command still runs to its end, since it may have a session to seal.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCodeOf(error) !== "EPIPE") throw error;
  });
}

const exitCode = await runProgram(process.argv.slice(2), process);
if (exitCode !== 0) process.exitCode = exitCode;
exitAfterUserModules();
