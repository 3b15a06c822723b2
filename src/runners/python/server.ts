/** Answers the Python package. docs/internals/architecture.md has the messages. */
import net from "node:net";
import { calls } from "../../boundaries/python/calls.js";
import { commands } from "../../boundaries/python/commands.js";
import { entropy } from "../../boundaries/python/entropy.js";
import { files } from "../../boundaries/python/files.js";
import { network } from "../../boundaries/python/network.js";
import {
  errorReply,
  type Handlers,
  type Message,
  RemoteCall,
  type Reply,
} from "../../boundaries/python/remote-call.js";
import { watchAgent } from "../../engine/order/watchdog.js";
import { outsideRuns, type Port } from "../../engine/port.js";
import { AgentState } from "./agent-state.js";

/** Two lengths come before each message: of its JSON, and of its bytes. */
const PREFIX = 8;

export class PythonServer {
  readonly agent = new AgentState();
  readonly handlers: Handlers = {
    ...calls,
    ...commands,
    ...entropy,
    ...files,
    ...network,
    pid: () => undefined,
    last: () => undefined,
    debugger: () => void Object.assign(this.agent, { isPaused: true }),
  };
  private readonly scopes: Port[] = [];
  private connections = 0;

  /** `fd` is listening already. `onEnd` is called when the last of the agent's processes has gone. */
  constructor(fd: number, onEnd: () => void) {
    watchAgent(this.agent);
    const accept = (socket: net.Socket) => {
      const calls = new Map<number, RemoteCall>();
      this.connections++;
      readMessages(socket, (message) => this.receive(message, socket, calls));
      // A worker's connection may be waiting to be accepted.
      socket.on("error", () => {}).on("close", () => setImmediate(() => --this.connections === 0 && onEnd()));
    };
    net.createServer(accept).listen({ fd });
  }

  readonly nameScope = (port: Port): Reply => ({
    scope: this.scopes.push(port) - 1,
    replays: port.isReplaying,
    entropy: port.keepsEntropy,
    shortSites: port.hasShortSites,
    files: port.files !== undefined,
    redirected: port.files?.isRedirected,
  });

  private receive(message: Message, socket: net.Socket, calls: Map<number, RemoteCall>): void {
    const { agent, nameScope } = this;
    const whenIdle = agent.whenIdle.bind(agent);
    const { op, key, call: number } = message;
    const call = calls.get(number) ?? new RemoteCall();
    if (number !== undefined) calls.set(number, call);
    agent.traffic++;
    agent.isAlone = message.alone === true;
    if (message.pid) agent.pids.add(message.pid);
    const write = (reply: Reply) => {
      agent.traffic++;
      agent.isAlone = false;
      outsideRuns(() => writeMessage(socket, { ...reply, key }));
    };
    // A command has several threads that ask at once, and needs nothing of them.
    const reply = message.begins || op === "answer" ? (one: Reply) => call.send(one) : write;
    if (reply !== write) call.awaitReply(write, op === "answer" ? message : undefined);
    if (op === "answer") return;
    if (op === "abort") return void call.aborted.abort();

    const settle = (result: Reply | undefined) => {
      const isOver = Object.keys(call.followUps).length === 0 || op === "close" || op === "done";
      if (isOver && !call.isLive) calls.delete(number);
      if (key !== undefined) reply(result ?? {});
    };
    try {
      const port = this.scopes[message.scope] as Port;
      const handle = () => (call.followUps[op] ?? this.handlers[op])?.(message, { port, call, nameScope, whenIdle });
      const result = port ? port.enter(handle) : handle();
      if (result instanceof Promise) void result.catch(errorReply).then((one) => whenIdle(() => settle(one)));
      else settle(result);
    } catch (error) {
      settle(errorReply(error));
    }
  }
}

/** Copies each piece into its message as it comes, since pieces that are kept for long cost a full collection to free. */
function readMessages(socket: net.Socket, take: (message: Message) => void): void {
  const prefix = Buffer.alloc(PREFIX);
  let target = prefix;
  let filled = 0;
  socket.on("data", (piece: Buffer) => {
    for (let used = 0; used < piece.length; ) {
      const count = piece.copy(target, filled, used);
      used += count;
      filled += count;
      if (filled < target.length) return;
      const [full, json] = [target, prefix.readUInt32LE(0)];
      target = full === prefix ? Buffer.allocUnsafe(json + prefix.readUInt32LE(4)) : prefix;
      filled = 0;
      if (full !== prefix) take({ ...JSON.parse(full.toString("utf8", 0, json)), bytes: full.subarray(json) });
    }
  });
}

const NO_BYTES = new Uint8Array();

function writeMessage(socket: net.Socket, { bytes = NO_BYTES, ...fields }: Reply): void {
  const json = JSON.stringify(fields);
  const length = Buffer.byteLength(json);
  const message = Buffer.allocUnsafe(PREFIX + length + bytes.length);
  message.writeUInt32LE(length, 0);
  message.writeUInt32LE(bytes.length, 4);
  message.write(json, PREFIX);
  message.set(bytes, PREFIX + length);
  socket.write(message);
}
