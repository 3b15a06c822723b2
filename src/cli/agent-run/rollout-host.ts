import type { SearchHost } from "../../explore/search/fork-rollout.js";
import { judgeCalls } from "../../library/judge-call.js";
import { runSettings } from "../../runners/function/work.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import type { AgentChoice } from "./agent-options.js";
import { runAgentOf, shownCommand } from "./fork-agent.js";

/** The agent's stdout is kept for the scorer: that of many rollouts at once would be unreadable. */
export function rolloutHost(cli: Cli, parent: Session, choice: AgentChoice | undefined): SearchHost {
  const { store } = cli;
  return {
    request: { store, apis: parent.apis, command: shownCommand(cli, parent) },
    agentFor: () => runAgentOf(choice && { ...choice, launch: { ...choice.launch, stdout: "capture" } }),
    ask: judgeCalls({ store, settings: runSettings({}), models: async () => undefined }),
  };
}
