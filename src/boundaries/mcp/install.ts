import type { ChildProcess } from "node:child_process";
import type { Invocation, Port } from "../../engine/port.js";
import type { Boundary, BoundaryHost } from "../boundary.js";
import { spawner, withVariables } from "../children/install.js";
import { CHANNEL_VARIABLE } from "../children/variables.js";
import { McpConnection, type ServerConversation } from "./connection.js";
import { watchLines } from "./lines.js";
import { answersOpening, opensMcp, parseMessage } from "./messages.js";
import { serverCommand, spawnedByMcpClient } from "./server-command.js";
import { isPipe, ServerProcess, standIn } from "./server-process.js";

/** Set for a child whose parent holds both its input and its output, and so will know it for a server if it is one. */
const PIPED_VARIABLE = "REWIND_PIPED";

let servers = 0;

/**
 * Captures MCP servers over stdio. A child process is taken for one if a known MCP client spawns it, if the recording has
 * its command as a server's, or if the first line that it is sent is the MCP handshake.
 */
export const mcp: Boundary = {
  name: "mcp",
  level: "process",
  install(host) {
    if (process.env[PIPED_VARIABLE]) leaveRunIfServer(host);
    // A plain function: `spawnedByMcpClient` sees only the top ten frames of the stack, and `intercept` adds some.
    host.patch(
      spawner,
      "spawn",
      (spawn) =>
        function (options) {
          const port = host.port();
          const stdio = Array.isArray(options.stdio) ? options.stdio : Array(3).fill(options.stdio);
          if (!port || !isPipe(stdio[0]) || !isPipe(stdio[1])) return spawn.call(this, options);

          const input = serverCommand(options.args ?? [], host.process.root, port.redactor);
          const start: Invocation = { kind: "tool", name: "mcp:start", input };
          if (!spawnedByMcpClient() && !port.expects(start)) {
            const result = spawn.call(this, withVariables(options, { [PIPED_VARIABLE]: "1" }));
            awaitHandshake(host, this, start, port);
            return result;
          }

          const outsideRun = withVariables(options, { [CHANNEL_VARIABLE]: "" });
          const conversation = converse(this, start, port, () => spawn.call(this, outsideRun));
          if (!conversation.isLive) standIn(this, stdio, conversation.opened.running);
          if (this.stdin && this.stdout) {
            const connection = new McpConnection(
              new ServerProcess(host, this, this.stdin, this.stdout),
              conversation,
              port,
            );
            watchLines(host, this.stdin, false, (line) => {
              connection.fromAgent(line);
              return true;
            });
          }
          return 0;
        },
    );
  },
};

function converse(child: ChildProcess, start: Invocation, port: Port, spawn?: () => void): ServerConversation {
  return port.converse({ ...start, incomingName: ({ server }) => `mcp:server-${server}` }, () => {
    spawn?.();
    return { server: ++servers, running: child.pid !== undefined };
  });
}

/** Takes over a child that is already running, if the first line that it is sent opens an MCP session. */
function awaitHandshake(host: BoundaryHost, child: ChildProcess, start: Invocation, port: Port): void {
  const { stdin, stdout } = child;
  if (!stdin || !stdout) return;
  let connection: McpConnection | undefined;
  watchLines(host, stdin, true, (line) => {
    if (!connection) {
      const message = parseMessage(line);
      if (!message || !opensMcp(message)) return false;
      const server = new ServerProcess(host, child, stdin, stdout);
      if (port.isReplaying) {
        server.dismiss();
        port.warn("An MCP server was started, as its command is not the recorded one. It was sent nothing.");
      }
      connection = new McpConnection(server, converse(child, start, port), port);
    }
    connection.fromAgent(line);
    return true;
  });
}

/**
 * A Node server that a hand-written client has started is in the run before anyone knows what it is. Replay will not
 * start it, so it leaves the run as soon as it answers the handshake.
 */
function leaveRunIfServer(host: BoundaryHost): void {
  watchLines(host, process.stdout, true, (line) => {
    const message = parseMessage(line);
    if (!message) return false;
    if (!answersOpening(message)) return true;
    host.process.leaveRun();
    return false;
  });
}
