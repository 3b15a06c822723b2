import path from "node:path";
import { ConfigurationError } from "../../base/errors.js";
import type { AgentChoice } from "../../cli/agent-run/agent-options.js";
import { handlerCommand } from "../../runners/command/handler-command.js";
import type { PromotedTest } from "./promoted-test.js";

/** `root` is the real path of the test's `cwd`. */
export function agentOf(test: PromotedTest, root: string, sentOnly = true): AgentChoice {
  const { handler, proxy = false, ignore, allowHosts } = test;
  const [program, ...args] = handler === undefined ? (test.command ?? []) : handlerCommand(path.resolve(root, handler));
  if (program === undefined) throw new ConfigurationError("A promoted test needs a command or a handler.");
  // The mode is the test's. An agent that inherited it would go on to update recordings of its own.
  const { REWIND_MODE: _, ...env } = process.env;
  const command = [program === "node" ? process.execPath : program, ...args];
  return {
    launch: { command, env, cwd: root, stdin: "ignore", stdout: "capture" },
    settings: { ignore, allowHosts, sentOnly, byTurns: handler !== undefined },
    proxy,
    words: [],
  };
}
