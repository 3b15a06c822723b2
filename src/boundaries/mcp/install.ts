import { ChildProcess } from "node:child_process";
import type { Writable } from "node:stream";
import { currentScope, inScope, type Scope } from "../../engine/scope.js";
import { CHANNEL_VARIABLE } from "../../runners/command/channel.js";
import { Connection } from "./connection.js";
import { splitLines, watchJsonLines, watchWrites } from "./lines.js";
import { opensMcp, parseMessage } from "./messages.js";
import { START_STEP, serverCommand, spawnedByMcpClient, wasRecordedAsServer } from "./server-command.js";
import { isPipe, ServerProcess, standIn } from "./server-process.js";
import { leaveRunIfServer, PIPED_VARIABLE } from "./server-side.js";

interface SpawnOptions {
  args?: string[];
  stdio?: unknown;
  envPairs?: string[];
}

/** The result of the step that starts a server. */
interface Started {
  server: number;
  running: boolean;
}

let servers = 0;

/**
 * Captures MCP servers over stdio. A command does not show that it is one. Who spawns it may; failing that, the first
 * line that it is sent does when recording, and the recording does on replay.
 */
export function installMcp(root: string): void {
  leaveRunIfServer();
  const prototype = ChildProcess.prototype as unknown as { spawn(this: ChildProcess, options: SpawnOptions): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const scope = currentScope();
    const stdio = Array.isArray(options.stdio) ? options.stdio : Array(3).fill(options.stdio);
    if (!scope || !isPipe(stdio[0]) || !isPipe(stdio[1])) return spawn.call(this, options);

    const command = serverCommand(options.args ?? [], root, scope.run);
    if (!spawnedByMcpClient() && !wasRecordedAsServer(command, scope.run)) {
      const result = spawn.call(this, withVariable(options, PIPED_VARIABLE, "1"));
      awaitHandshake(this, command, scope);
      return result;
    }

    const outsideRun = withVariable(options, CHANNEL_VARIABLE, "");
    const { server, running, live } = start(this, command, scope, () => spawn.call(this, outsideRun));
    if (!live) standIn(this, stdio, running);
    const { stdin, stdout } = this;
    if (stdin && stdout) connect(new ServerProcess(this, stdin, stdout), stdin, scope, server, live);
    return 0;
  };
}

function awaitHandshake(child: ChildProcess, command: unknown, scope: Scope): void {
  const { stdin, stdout } = child;
  if (!stdin || !stdout) return;
  let connection: Connection | undefined;
  let ordinary = false;
  watchJsonLines(stdin, (line) => {
    if (!connection && !ordinary) {
      const message = parseMessage(line);
      if (message && opensMcp(message)) connection = takeOver(new ServerProcess(child, stdin, stdout));
      else ordinary = true;
    }
    connection?.hear(line);
    return !ordinary;
  });

  function takeOver(serverProcess: ServerProcess): Connection {
    if (scope.run.player) {
      serverProcess.dismiss();
      scope.run.warn("An MCP server was started, as its command is not the recorded one. It was sent nothing.");
    }
    const { server, live } = start(child, command, scope, () => {});
    return new Connection(serverProcess, scope, server, live);
  }
}

function start(child: ChildProcess, input: unknown, scope: Scope, spawn: () => void): Started & { live: boolean } {
  let live = false;
  // `spawn` is called back in the agent's scope: the process outlasts this step, and its events do not belong to it.
  const started = scope.run.invoke({ kind: "tool", name: START_STEP, input }, scope, (): Started => {
    live = true;
    inScope(scope, spawn);
    return { server: ++servers, running: child.pid !== undefined };
  });
  return { ...(started as Started), live };
}

function connect(serverProcess: ServerProcess, stdin: Writable, scope: Scope, server: number, live: boolean): void {
  const connection = new Connection(serverProcess, scope, server, live);
  watchWrites(
    stdin,
    splitLines((line) => connection.hear(line)),
  );
}

function withVariable(options: SpawnOptions, name: string, value: string): SpawnOptions {
  const others = (options.envPairs ?? []).filter((pair) => !pair.startsWith(`${name}=`));
  return { ...options, envPairs: [...others, `${name}=${value}`] };
}
