/** Makes a Python process one track of the launcher's run. This Node process holds that track's engine. */

import path from "node:path";
import { rememberRunVariables } from "../../boundaries/children/joining.js";
import { CHANNEL_VARIABLE } from "../../boundaries/children/variables.js";
import { consoleOf } from "../../boundaries/python/console.js";
import { network } from "../../boundaries/python/network.js";
import { PYTHON_MANAGER, pythonProgram } from "../../boundaries/python/program.js";
import type { Handlers, Message, Reply, Request } from "../../boundaries/python/remote-call.js";
import { Port } from "../../engine/port.js";
import type { Run } from "../../engine/run.js";
import { processScope } from "../../engine/scope.js";
import { Channel } from "../command/channel.js";
import { programName } from "../command/find-program.js";
import type { Work } from "../function/function-runner.js";
import { joinRun } from "../preload/attach.js";
import { runHandlerTurns } from "../preload/handler-turns.js";
import { ENDING_SIGNALS } from "../preload/lifetime.js";
import { runPlanOf } from "../preload/process-run.js";
import { haltIfStopped } from "../preload/starter.js";
import type { PythonServer } from "./server.js";

export function attachPython({ words, nodeOptions }: Message, server: PythonServer): Reply {
  const channel = new Channel(process.env[CHANNEL_VARIABLE] ?? "");
  const { script, module, args } = pythonProgram(words.slice(1));
  if (PYTHON_MANAGER.test(module ?? programName(script ?? ""))) return {};
  if (!channel.isOpen) throw new Error("the run that it belongs to is over.");
  const [pid = 0] = server.agent.pids;

  // From here on this process stands for the Python one, in all that identifies it.
  process.argv = [words[0], module ? `-m ${module}` : script ? path.resolve(script) : "-", ...args];
  Object.defineProperty(process, "ppid", { value: pid });
  if (nodeOptions) process.env.NODE_OPTIONS = nodeOptions;
  const { suppliedWords } = joinRun(channel, { language: "python", afterEnd: () => haltIfStopped(channel) });
  rememberRunVariables();
  for (const signal of ENDING_SIGNALS) {
    // A real signal comes with its number, and has reached Python too. One without is being replayed.
    process.on(signal, (_: string, number?: number) => number === undefined && process.kill(pid, signal));
  }

  const scope = processScope() as NonNullable<ReturnType<typeof processScope>>;
  const { handlers, start } = consoleOf(new Port(scope));
  const { run } = scope;
  const pids = new Set([pid]);
  const common = { ...start, arguments: [] };
  Object.assign(server.handlers, handlers, {
    join: (_, { port }) => ({ ...common, ...server.nameScope(port), inTool: port.tool && true, readsInput: false }),
    pid: ({ pid }) => void pids.add(pid),
    owns: (message) => ({ value: pids.has(message.process) }),
    listen(message, request) {
      run.recorder?.addFacts({ listens: message.transport === "tcp" || undefined });
      return network.listen?.(message, request);
    },
    crash: ({ text }) => void run.recorder?.addFacts({ uncaught: run.redactor.text(text) }),
    refuse: ({ message }) => void channel.post({ type: "refused", message }),
    turns: (_, request) => serveTurns(request, channel),
  } satisfies Handlers);
  return { ...common, ...server.nameScope(new Port(scope)), arguments: suppliedWords, ...confinement(channel, run) };
}

/** What the kernel is to keep native code from. It cannot tell one host from another, so it blocks all or none. */
function confinement(channel: Channel, { options: { from } }: Run): Reply {
  const { mode, runEffects, allowHosts = [] } = channel.readPlan();
  if (mode.kind === "record" || runEffects || (mode.kind === "fork" && mode.settings.toolMiss === "live")) return {};
  const mayServe = from?.tracks.some(({ facts }) => facts.listens || (facts.process && facts.language !== "python"));
  return {
    // The engines of the agent's children write the fork's session.
    writable: [channel.folder, ...("into" in mode ? [mode.into.folder] : [])],
    isOffline: mode.kind === "replay" && allowHosts.length === 0 && !mayServe,
  };
}

/** For `--handler`. */
async function serveTurns({ call, nameScope }: Request, channel: Channel): Promise<Reply> {
  const work: Work = (turn) =>
    call.need({ ...nameScope(new Port(turn)), input: turn.run.options.replay?.track?.facts.input });
  await runHandlerTurns(runPlanOf(channel.readPlan()), channel, work, true);
  return {};
}
