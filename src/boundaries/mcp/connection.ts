import { asObject } from "../../base/json.js";
import { type Conversation, currentPort, keepScope, type Port } from "../../engine/port.js";
import { INITIALIZED, type Message, opensMcp, parseMessage, rememberDiscovery, requestStep } from "./messages.js";
import type { ServerExit, ServerProcess } from "./server-process.js";

/** What a server says unasked. `about` numbers the request whose progress it reports. */
type Arrival = { message: Message; about?: number } | { text: string } | { exit: ServerExit };

/** The step that starts a server gives its number, and whether it could be started. */
export type ServerConversation = Conversation<{ server: number; running: boolean }, Arrival>;

interface Pending {
  progressToken: unknown;
  /** Its place among the requests that a replay also makes. Absent for one made inside a tool. */
  number?: number;
  /** Set while a live server owes the answer. */
  answer?: { resolve(result: unknown): void; reject(error: Error): void };
  delivered?: Promise<undefined>;
}

/** The name of the error that a step ends with when the agent cancelled the request, or the server exited first. */
const UNANSWERED = "Unanswered";
const OWN_ID = "rewind-otel";

export interface McpOptions {
  /** Its command line. */
  address: string;
  /** Absent for a server that was started outside any run, which runs may then share. */
  opened?: { conversation: ServerConversation; port: Port };
  /** Starts the real server in place of one that was served. Gives the function that writes a line to it. */
  start?(onLine: (line: string) => void): (line: string) => void;
}

/**
 * One conversation with an MCP server over stdio. Each request is a step, and so is all that the server says unasked.
 * Returns the function that takes each line that the agent writes to the server.
 */
export function connectMcp(child: ServerProcess, { address, opened, start }: McpOptions) {
  const { conversation, port: opener } = opened ?? {};
  const isServed = conversation?.isLive === false;
  const pending = new Map<unknown, Pending>();
  const here = keepScope();
  let requests = 0;
  let opening: Message | undefined;
  let revived: Promise<(line: string) => void> | undefined;

  /** The agent's handlers run where the server was started, whichever tool is at work. */
  const say = (line: string) => here(() => child.say(line));
  const findPending = (test: (request: Pending) => boolean) => [...pending.values()].find(test);
  const hear = (read: () => Arrival | Promise<undefined> | undefined) => {
    if (conversation) return conversation.hear(read);
    const arrival = read();
    if (arrival && !("then" in arrival)) deliver(arrival);
  };

  function fromAgent(line: string): void {
    const message = parseMessage(line);
    if (!message) return;
    const { id, method, params, result, error } = message;
    if (method === "notifications/cancelled") giveUp(params?.requestId, "The agent cancelled it.");
    if (method === "initialize" && opensMcp(message)) opening = message;
    if (id !== undefined && method !== undefined) {
      sendRequest(message, line);
      return;
    }
    void revived?.then((write) => write(line));
    const server = conversation?.opened.server;
    if (id !== undefined)
      conversation?.send({ kind: "tool", name: "mcp:reply", input: error ? { server, error } : { server, result } });
  }

  function sendRequest(message: Message, line: string): void {
    const { id, params } = message;
    const port = currentPort() ?? (opener?.process && opener);
    const isOpeners = port && opener?.isSameRun(port);
    const number = isOpeners && port.tool === opener?.tool ? requests++ : undefined;
    const request: Pending = { progressToken: asObject(params?._meta).progressToken, number };
    pending.set(id, request);

    const awaitAnswer = () =>
      new Promise((resolve, reject) => {
        request.answer = { resolve, reject };
        if (!isServed) return;
        revived ??= revive();
        revived.then((write) => write(line), reject);
      });
    const respond = (response?: Pick<Message, "result" | "error">): undefined => {
      pending.delete(id);
      if (!port) rememberDiscovery(address, message, response?.result);
      if (response) say(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
    };
    const label = isOpeners ? (conversation?.opened.server ?? 0) : 0;
    request.delivered = (port ? requestStep(port, message, { label, address }, awaitAnswer) : awaitAnswer()).then(
      (result) => respond({ result }),
      (error) => respond(error.name === UNANSWERED ? undefined : { error: { ...error, message: error.message } }),
    );
  }

  /** For a fork's new request: the real server is started, and is given the handshake that the agent made with the recording. */
  async function revive(): Promise<(line: string) => void> {
    if (!start) throw new Error("Replay did not start this MCP server.");
    const write = start((line) => hear(() => fromServer(line)));
    if (!opening) return write;
    await new Promise((resolve, reject) => {
      pending.set(OWN_ID, { progressToken: undefined, answer: { resolve, reject } });
      write(JSON.stringify({ ...opening, id: OWN_ID }));
    });
    pending.delete(OWN_ID);
    write(JSON.stringify(INITIALIZED));
    return write;
  }

  function giveUp(id: unknown, why: string): void {
    pending.get(id)?.answer?.reject(Object.assign(new Error(why), { name: UNANSWERED }));
  }

  /** Gives what the server said unasked. An answer to a request ends that request's step instead. */
  function fromServer(line: string): Arrival | Promise<undefined> | undefined {
    const message = parseMessage(line);
    if (!message) return { text: line };
    if (message.method === "notifications/progress") {
      const about = findPending(({ progressToken }) => progressToken === message.params?.progressToken)?.number;
      return about === undefined ? void say(line) : { message, about };
    }
    const request = message.method === undefined ? pending.get(message.id) : undefined;
    if (!request) return { message };
    if (message.error) request.answer?.reject(Object.assign(new Error(), message.error));
    else request.answer?.resolve(message.result);
    return request.delivered;
  }

  function withCurrentToken(message: Message, about: number | undefined): Message {
    if (about === undefined) return message;
    const progressToken = findPending(({ number }) => number === about)?.progressToken;
    return { ...message, params: { ...message.params, progressToken } };
  }

  function deliver(arrival: Arrival): void {
    if ("exit" in arrival) child.exit(arrival.exit);
    else if ("text" in arrival) say(arrival.text);
    // On replay, a late answer to a cancelled request has an id that may now be another request's.
    else if (!isServed || arrival.message.method !== undefined)
      say(JSON.stringify(withCurrentToken(arrival.message, arrival.about)));
  }

  conversation?.listen(deliver);
  // One that the recording does not hold ends when it is asked to.
  if (conversation?.opened.server === 0) child.exit({ code: 0, signal: null, asked: true });
  if (!isServed) {
    child.listeners.onLine = (line) => hear(() => fromServer(line));
    child.listeners.onExit = (exit) =>
      hear(() => {
        for (const id of pending.keys()) giveUp(id, "The server exited before it answered.");
        return { exit };
      });
  }
  return fromAgent;
}
