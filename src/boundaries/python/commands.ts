/** Python's child processes. Python starts them and moves their bytes, and tells of each piece here. */
import type { Command } from "../../engine/port.js";
import { planLaunch, variablesOf } from "../processes/launch.js";
import { signalName } from "../processes/pids.js";
import { pythonVariables } from "./program.js";
import type { Handlers, Request } from "./remote-call.js";

export const commands: Handlers = {
  command({ file, args, cwd, env, reading }, { port, call, whenIdle }) {
    const envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const { command, launch, lineage } = planLaunch(port, { file, args, cwd, envPairs }, { reading, isPython: true });
    if (command) follow(command, { call, whenIdle });
    const failure = command?.start.error?.code;
    if (failure) command?.listen(() => {});
    const variables = variablesOf(launch);
    return {
      file: launch.file,
      args: launch.args,
      cwd: launch.cwd,
      env: { ...variables, ...(lineage && pythonVariables(variables)) },
      isStep: command !== undefined,
      served: command?.isLive === false,
      failure,
    };
  },
};

function follow(command: Command, { call, whenIdle }: Pick<Request, "call" | "whenIdle">): void {
  call.followUps = {
    started({ pid, failure, uncaptured }) {
      if (command.isLive)
        Object.assign(command.start, { pid, error: failure && { code: failure }, uncaptured: uncaptured || undefined });
      command.listen((event) => command.isLive || whenIdle(() => call.send(event)));
      return {};
    },
    // The reply is the next event that is sent above.
    event: () => new Promise(() => {}),
    async hear({ type, stream, bytes, exit }) {
      const ending = exit && { ...exit, signal: exit.signal && signalName(exit.signal) };
      const events = command.hearAtOnce(type === "out" ? { type, stream, bytes } : { type, stream, exit: ending });
      return { bytes: Buffer.concat(events.flatMap((event) => ("bytes" in event ? event.bytes : []))) };
    },
    say({ type, stream, bytes, signal }) {
      command.say(type === "in" ? { type, stream, bytes } : { type, stream, signal: signalName(signal) });
      return { bytes: command.relocation?.inwardBytes(bytes) ?? bytes };
    },
  };
}
