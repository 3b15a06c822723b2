import { Redactor } from "../../../exporters/redaction/redactor.js";
import type { RunAgent } from "../../explore/fork.js";
import { toolCallsOf } from "../../providers/messages.js";
import { forkCommand } from "../../runners/command/fork-command.js";
import { redactedWords } from "../../runners/preload/identity.js";
import { resend } from "../../runners/resend/resend.js";
import { enclosingTools } from "../../session/enclosing-tools.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Cli } from "../cli.js";
import type { AgentChoice } from "./agent-options.js";

/** With no agent, a fork sends its one call again. */
export function runAgentOf(choice: AgentChoice | undefined): RunAgent {
  if (!choice) return resend();
  const { launch, settings, proxy } = choice;
  if (!proxy) return (fork) => forkCommand(fork, launch, settings);
  return async (fork) => (await import("../../runners/proxy/fork-proxy.js")).forkThroughProxy(fork, launch, settings);
}

export function shownCommand(cli: Cli, { facts }: Session): string[] | undefined {
  return cli.agentCommand.length > 0 ? redactedWords(cli.agentCommand, new Redactor(facts.rules)) : undefined;
}

/** Says, before the agent starts, which of the past's effects will happen again. */
export function warnOfRepeats(cli: Cli, session: Session, until: Step | undefined, { proxy }: AgentChoice): void {
  const past = session.steps.slice(0, until?.step);
  const captured = new Set(proxy ? [] : session.steps.filter(({ kind }) => kind === "tool").map(({ name }) => name));
  const asked = past
    .flatMap((step) => step.modelResponse()?.messages.flatMap(toolCallsOf) ?? [])
    .map(({ name }) => name);
  const uncaptured = [...new Set(asked)].filter((name) => !captured.has(name));
  if (uncaptured.length > 0)
    cli.warn(`These tools are not captured, so they run again for real: ${uncaptured.join(", ")}.`);
  for (const tool of proxy ? [] : enclosingTools(session, until)) {
    cli.warn(
      `Step ${until?.step} is inside the tool ${tool.name}, so its own code runs again. The calls it made before are served.`,
    );
  }
}
