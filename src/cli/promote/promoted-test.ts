import path from "node:path";
import { ConfigurationError } from "../../../exporters/errors.js";
import type { CommandReplay } from "../../capture/launch/replay-command.js";
import { replayCommand } from "../../capture/launch/replay-command.js";
import type { IgnoreRules } from "../../engine/matching/ignore.js";
import type { Goals } from "../../explore/goals.js";
import type { Session } from "../../session/session.js";
import type { AgentChoice } from "../agent-run/agent-options.js";
import { handlerCommand } from "../agent-run/handler-command.js";

/** What a promoted test's file says. Only this chooses what runs: a command stored in the session never does. */
export interface PromotedTest {
  /** The session's folder, from the test file's. */
  session: string;
  /** Where the agent runs, from the test file's folder. The paths below start there. */
  cwd: string;
  command?: string[];
  /** `MODULE#EXPORT`, in place of `command`. */
  handler?: string;
  proxy?: boolean;
  ignore?: IgnoreRules;
  allowHosts?: string[];
  goals?: Goals;
  /** A module that must score the run 1. */
  scorer?: string;
  /** The first step that the goals and the scorer judge. Default: 0. */
  fromStep?: number;
  /** Default: 0. */
  exitCode?: number;
}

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

export async function replayOffline(
  session: Session,
  { launch, settings, proxy }: AgentChoice,
): Promise<CommandReplay> {
  if (!proxy) return replayCommand(session, launch, settings);
  const { replayThroughProxy } = await import("../../capture/proxy/replay-proxy.js");
  return replayThroughProxy(session, launch, settings);
}
