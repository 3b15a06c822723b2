import { currentScope, setProcessRun } from "../../engine/scope.js";
import { watchJsonLines } from "./lines.js";
import { answersOpening, parseMessage } from "./messages.js";

/** Set for a child whose parent holds both its input and its output, and so will know it for a server if it is one. */
export const PIPED_VARIABLE = "REWIND_PIPED";

/**
 * A Node server that a client of the user's own has started is in the run before anyone knows what it is. Replay will
 * not start it, so it leaves the run as soon as it answers the handshake, and what it has recorded is not expected again.
 */
export function leaveRunIfServer(): void {
  if (!process.env[PIPED_VARIABLE]) return;
  watchJsonLines(process.stdout, (line) => {
    const message = parseMessage(line);
    const run = currentScope()?.run;
    if (!message || !run?.recorder) return false;
    if (!answersOpening(message)) return true;
    run.recorder.addFacts({ insideTool: true });
    run.flush();
    setProcessRun(undefined);
    return false;
  });
}
