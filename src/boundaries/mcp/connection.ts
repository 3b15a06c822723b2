import { asObject, isObject, parseJson } from "../../base/json.js";
import { type Conversation, currentPort, type Port } from "../../engine/port.js";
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
const NOT_STARTED = "Replay did not start this MCP server.";
const INTERNAL_ERROR = -32603;

/**
 * One conversation with an MCP server. Each request is a step, and so is all that the server says unasked. Request ids
 * and progress tokens are not compared: a replay skips the requests that served tools made, so it numbers the rest anew.
 * Returns the function that takes each line that the agent writes to the server.
 */
export function connectMcp(child: ServerProcess, conversation: ServerConversation, opener: Port) {
  const { server } = conversation.opened;
  const pending = new Map<unknown, Pending>();
  let requests = 0;

  /** The agent's handlers run where the server was started, whichever tool is at work. */
  const say = (line: string) => opener.enter(() => child.say(line));
  const findPending = (test: (request: Pending) => boolean) => [...pending.values()].find(test);

  function fromAgent(line: string): void {
    const { id, method, params, result, error } = parseMessage(line) ?? {};
    if (method === "notifications/cancelled") giveUp(params?.requestId, "The agent cancelled it.");
    if (id === undefined) return;
    if (method !== undefined) sendRequest(id, method, params);
    else conversation.send({ kind: "tool", name: "mcp:reply", input: error ? { server, error } : { server, result } });
  }

  function sendRequest(id: string | number, method: string, params: Message["params"] = {}): void {
    const port = currentPort() ?? opener;
    const { _meta, ...compared } = params;
    const number = port.tool === opener.tool ? requests++ : undefined;
    const request: Pending = { progressToken: asObject(_meta).progressToken, number };
    pending.set(id, request);

    const call =
      method === "tools/call"
        ? { name: String(params.name), input: params.arguments ?? {} }
        : { name: `mcp:${method}`, input: { server, params: compared } };
    const awaitAnswer = () =>
      new Promise((resolve, reject) => {
        request.answer = { resolve, reject };
        if (!conversation.isLive) reject(Object.assign(new Error(NOT_STARTED), { code: INTERNAL_ERROR }));
      });
    const respond = (response?: Pick<Message, "result" | "error">): undefined => {
      pending.delete(id);
      if (response) say(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
    };
    request.delivered = Promise.resolve(port.invoke({ kind: "tool", ...call }, awaitAnswer)).then(
      (result) => respond({ result }),
      (error) => respond(error.name === UNANSWERED ? undefined : { error: { ...error, message: error.message } }),
    );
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

  conversation.listen((arrival) => {
    if ("exit" in arrival) child.exit(arrival.exit);
    else if ("text" in arrival) say(arrival.text);
    // On replay, a late answer to a cancelled request has an id that may now be another request's.
    else if (conversation.isLive || arrival.message.method !== undefined)
      say(JSON.stringify(withCurrentToken(arrival.message, arrival.about)));
  });
  if (conversation.isLive) {
    child.listeners.onLine = (line) => conversation.hear(() => fromServer(line));
    child.listeners.onExit = (exit) =>
      conversation.hear(() => {
        for (const id of pending.keys()) giveUp(id, "The server exited before it answered.");
        return { exit };
      });
  }
  return fromAgent;
}

/** One JSON-RPC message: a request has `method` and `id`, a notification only `method`, and a response only `id`. */
interface Message {
  jsonrpc: "2.0";
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
  result?: unknown;
  error?: Record<string, unknown>;
}

export function parseMessage(line: string): Message | undefined {
  const value = parseJson(line);
  return isObject(value) && value.jsonrpc === "2.0" ? (value as unknown as Message) : undefined;
}

/** Language servers and other protocols over JSON-RPC also open with `initialize`, but give no dated version. */
export function opensMcp({ method, params }: Message): boolean {
  if (method === "initialize") return typeof params?.protocolVersion === "string";
  return method === "server/discover" || "io.modelcontextprotocol/protocolVersion" in asObject(params?._meta);
}

export function answersOpening({ result }: Message): boolean {
  return isObject(result) && (typeof result.protocolVersion === "string" || Array.isArray(result.supportedVersions));
}
