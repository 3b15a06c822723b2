import { ChildProcess } from "node:child_process";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { asNumber, asObject, parseJson } from "../../base/json.js";
import { agentProcess, type Invocation, type Port } from "../../engine/port.js";
import { redactedWords } from "../../session/portable.js";
import type { Step } from "../../session/step.js";
import { type Boundary, type BoundaryHost, intercept, type MethodCall } from "../boundary.js";
import { type ServerOptions, spawner, stdioOf } from "../processes/install.js";
import { skipLineage, withVariables } from "../processes/launch.js";
import { commandOf, isPipe } from "../processes/stand-in.js";
import { framesAbove, ownerOf } from "../stack.js";
import { connectMcp, type McpOptions, type ServerConversation } from "./connection.js";
import { answersOpening, opensMcp, parseMessage } from "./messages.js";
import { dismiss, splitLines, standIn, takeOver, watchLines } from "./server-process.js";

/** Set for a child whose parent holds both its input and its output, and so will know it for a server if it is one. */
const PIPED_VARIABLE = "REWIND_PIPED";
/** Where the clients that we know keep their stdio transports. */
const CLIENT_TRANSPORT =
  /node_modules\/(@modelcontextprotocol\/(sdk\/.*\/client|client)|@ai-sdk\/mcp|ai)\/(.*\/)?(mcp-)?stdio[./]/;
const SPAWN_HELPERS = ["node:", "rewind-otel", "cross-spawn"];

const START = "mcp:start";

let servers = 0;

/**
 * Captures MCP servers over stdio. A child process is taken for one if a known MCP client spawns it, if the recording has
 * its command as a server's, or if the first line that it is sent is the MCP handshake.
 */
export const mcp: Boundary = {
  name: "mcp",
  level: "run",
  install: (host) =>
    host.patch(
      spawner,
      "spawn",
      intercept<ChildProcess>((call) => spawnChild(call, host)),
    ),
};

export const mcpServerProcess: Boundary = {
  name: "mcp server process",
  level: "process",
  install: (host) => void (process.env[PIPED_VARIABLE] && leaveRunIfServer(host)),
};

function spawnChild({ self: child, args, proceed }: MethodCall<ChildProcess>, host: BoundaryHost): unknown {
  const options = args[0] as ServerOptions;
  const stdio = stdioOf(options);
  const port = host.port();
  if (!isPipe(stdio[0]) || !isPipe(stdio[1]) || options.isServer) return proceed();
  if (port ? !port.process && !port.hasFullCapture : agentProcess() || !spawnedByMcpClient()) return proceed();

  const root = port?.process?.root ?? process.cwd();
  const command = serverCommand(options.args?.map(String) ?? [], root, port?.redactor ?? new Redactor());
  const address = command.join(" ");
  const connect = (server: Omit<McpOptions, "address">) => {
    const { stdin, stdout } = child;
    if (stdin && stdout)
      watchLines(host, stdin, false, connectMcp(takeOver(host, child, stdin, stdout), { address, ...server }));
  };
  if (!port) {
    const result = proceed();
    connect({});
    return result;
  }

  const empty = { value: { server: 0, running: true }, returns: "value" as const };
  const start: Invocation = { kind: "tool", name: START, input: { command } };
  if (!spawnedByMcpClient() && !port.expects(start)) {
    const result = proceed([
      port.process ? Object.assign(options, withVariables(options, { [PIPED_VARIABLE]: "1" })) : options,
    ]);
    awaitHandshake(host, child, start, port, address);
    return result;
  }

  skipLineage(options, port);
  const conversation = converse(child, { ...start, empty, traits: ["setup"] }, port, () => {
    proceed([{ ...options, isServer: true }]);
    commandOf(child)?.discard();
  });
  if (!conversation.isLive) standIn(child, stdio, conversation.opened.running);
  connect({ opened: { conversation, port }, start: (onLine) => startBeside(child, options, onLine) });
  return 0;
}

/** Starts the real server for a stand-in, and ends it with that. */
function startBeside(standing: ChildProcess, options: ServerOptions, onLine: (line: string) => void) {
  const real = new ChildProcess();
  spawner.spawn.call(real, { ...options, stdio: ["pipe", "pipe", "inherit"], isServer: true } as ServerOptions);
  commandOf(real)?.discard();
  real.stdout?.on("data", splitLines(onLine));
  // The stand-in's end comes from the recording, which may not have it.
  standing.stdin?.once("finish", () => real.stdin?.end());
  standing.once("exit", () => real.kill());
  return (line: string) => void real.stdin?.write(`${line}\n`);
}

/** What a server is matched on: its command line, without secrets or what belongs to one machine. */
function serverCommand([program = "", ...args]: string[], root: string, redactor: Redactor): string[] {
  const portable = (word: string) => {
    const relative = path.dirname(root) === root ? word : word.replaceAll(root, ".");
    return relative.replace(/^[^=\s]*[\\/]node_modules[\\/]/, "node_modules/");
  };
  const name = path.isAbsolute(program) ? path.basename(program) : program;
  return redactedWords([name, ...args.map(portable)], redactor);
}

/** Whether the code that is spawning a process is an MCP client's transport. */
function spawnedByMcpClient(): boolean {
  const scripts = framesAbove(spawnedByMcpClient).flatMap((frame) => frame.getFileName() ?? []);
  const caller = scripts.find((script) => !SPAWN_HELPERS.includes(ownerOf(script))) ?? "";
  return CLIENT_TRANSPORT.test(caller.replaceAll(path.sep, "/"));
}

function converse(child: ChildProcess, start: Invocation, port: Port, spawn?: () => void): ServerConversation {
  return port.converse({ ...start, incomingName: ({ server }) => `mcp:server-${server}` }, () => {
    spawn?.();
    // A fork goes on with the recorded servers, so its own come after them.
    servers = Math.max(servers, highestServer(port.effects?.from?.steps ?? port.unusedSteps));
    return { server: ++servers, running: child.pid !== undefined };
  });
}

function highestServer(steps: readonly Step[]): number {
  const numberOf = ({ payload }: Step) => asNumber(asObject(parseJson(payload?.responseBody().data ?? "")).server) ?? 0;
  return Math.max(0, ...steps.filter(({ name }) => name === START).map(numberOf));
}

/** Takes over a child that is already running, if the first line that it is sent opens an MCP session. */
function awaitHandshake(host: BoundaryHost, child: ChildProcess, start: Invocation, port: Port, address: string): void {
  const { stdin, stdout } = child;
  if (!stdin || !stdout) return;
  let fromAgent: ((line: string) => void) | undefined;
  watchLines(host, stdin, true, (line) => {
    if (fromAgent) return fromAgent(line);
    const message = parseMessage(line);
    if (!message || !opensMcp(message)) return false;
    const command = commandOf(child);
    if (command && !command.isLive) return false;
    command?.discard();
    const server = takeOver(host, child, stdin, stdout);
    const conversation = converse(child, start, port);
    if (!conversation.isLive) {
      dismiss(child, stdin);
      port.warn("An MCP server was started, as its command is not the recorded one. It was sent nothing.");
    }
    fromAgent = connectMcp(server, { address, opened: { conversation, port } });
    return fromAgent(line);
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
