/** The user's agent as a command or a handler: its runner, and what the operations that run it say about it. */

import { Redactor } from "../../exporters/redaction/redactor.js";
import type { RedactionRules } from "../../exporters/redaction/rules.js";
import { commandRunner } from "../runners/command/command-runner.js";
import type { Launch } from "../runners/command/run-command.js";
import type { AgentProgram, Runner } from "../runners/runner.js";
import { handlerCommand } from "../runners/user-module.js";
import { redactedWords } from "../session/portable.js";
import { enclosingTools, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import type { OperationContext } from "./operation.js";

export const PROXIED = "the vendors' base URL variables";

/** `python` runs a Python handler whose project has no environment of its own. */
export function agentRunner(agent: AgentProgram, options: Omit<Launch, "command">, python?: string): Runner {
  const { handler } = agent;
  const launch = {
    ...options,
    command: handler === undefined ? (agent.command ?? []) : handlerCommand(handler, options.env, options.cwd, python),
  };
  return {
    agent,
    async run(plan) {
      const isProxied = usesProxy(agent, "from" in plan.mode ? plan.mode.from : undefined);
      if (!isProxied) return commandRunner(launch, { byTurns: handler !== undefined, proxy: agent.proxy }).run(plan);
      return (await import("../runners/proxy/proxy-runner.js")).proxyRunner(launch).run(plan);
    },
  };
}

export function usesProxy({ handler, proxy }: AgentProgram, session?: Session): boolean {
  return handler === undefined && (proxy ?? session?.facts.proxy !== undefined);
}

/** The agent's command as it is stored with a session, for display. */
export function shownCommand({ runner, env }: OperationContext, rules?: RedactionRules): string[] | undefined {
  const command = runner?.agent?.command;
  return command && redactedWords(command, new Redactor(rules, env));
}

/** Says, before the agent starts, which of the past's effects will happen again. */
export function warnOfRepeats({ runner, onEvent }: OperationContext, session: Session, until?: Step): void {
  if (!runner?.agent || usesProxy(runner.agent, session)) return;
  const around = enclosingTools(session, until);
  // A command is never entered again: such a fork is refused.
  if (around.some(({ kind }) => kind !== "tool")) return;
  for (const { name } of around) {
    const effect = "so its own code runs again. The calls it made before are served";
    onEvent({ type: "warning", message: `Step ${until?.step} is inside the tool ${name}, ${effect}.` });
  }
}
