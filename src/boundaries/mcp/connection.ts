import { isObject, parseJson } from "../../base/json.js";
import { type Conversation, currentPort, type Port } from "../../engine/port.js";
import type { Exit, ServerProcess } from "./server-process.js";

/** What a server says unasked. `about` numbers the request whose progress it reports. */
type Arrival = { message: Message; about?: number } | { text: string } | { exit: Exit };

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

/**
 * One conversation with an MCP server. Each request is a step, and so is all that the server says unasked. Request ids
 * and progress tokens never count: a replay skips the requests that served tools made, so it numbers the rest anew.
 */
export class McpConnection {
  private readonly pending = new Map<RequestId, Pending>();
  private requests = 0;

  constructor(
    private readonly process: ServerProcess,
    private readonly conversation: ServerConversation,
    private readonly port: Port,
  ) {
    conversation.listen((arrival) => this.deliver(arrival));
    if (!conversation.isLive) return;
    process.onLine = (line) => conversation.hear(() => this.fromServer(line));
    process.onExit = (exit) =>
      conversation.hear(() => {
        for (const id of this.pending.keys()) this.giveUp(id, "The server exited before it answered.");
        return { exit };
      });
  }

  /** Takes a line that the agent is writing to the server. */
  fromAgent(line: string): void {
    const message = parseMessage(line);
    if (!message) return;
    const { id, method, params, result, error } = message;
    if (method === "notifications/cancelled") this.giveUp(params?.requestId as RequestId, "The agent cancelled it.");
    if (id === undefined) return;
    if (method !== undefined) this.request(id, method, params);
    else {
      const input = { server: this.conversation.opened.server, ...(error ? { error } : { result }) };
      this.conversation.send({ kind: "tool", name: "mcp:reply", input });
    }
  }

  private request(id: RequestId, method: string, params: Message["params"] = {}): void {
    const port = currentPort() ?? this.port;
    const number = port.tool === this.port.tool ? this.requests++ : undefined;
    const pending: Pending = { progressToken: metaOf(params).progressToken, number };
    this.pending.set(id, pending);

    const { _meta, ...compared } = params;
    const call =
      method === "tools/call"
        ? { name: String(params.name), input: params.arguments ?? {} }
        : { name: `mcp:${method}`, input: { server: this.conversation.opened.server, params: compared } };
    const outcome = port.invoke({ kind: "tool", ...call }, () => this.awaitAnswer(pending));
    pending.delivered = Promise.resolve(outcome).then(
      (result) => this.respond(id, { result }),
      (error: Error) =>
        this.respond(id, error.name === UNANSWERED ? undefined : { error: { ...error, message: error.message } }),
    );
  }

  private awaitAnswer(pending: Pending): Promise<unknown> {
    return new Promise((resolve, reject) => {
      pending.answer = { resolve, reject };
      if (!this.conversation.isLive)
        reject(Object.assign(new Error("Replay did not start this MCP server."), { code: -32603 }));
    });
  }

  private respond(id: RequestId, response: Pick<Message, "result" | "error"> | undefined): undefined {
    this.pending.delete(id);
    if (response) this.say(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
  }

  private giveUp(id: RequestId, why: string): void {
    this.pending.get(id)?.answer?.reject(Object.assign(new Error(why), { name: UNANSWERED }));
  }

  /** Gives what the server said unasked. An answer to a request ends that request's step instead. */
  private fromServer(line: string): Arrival | Promise<undefined> | undefined {
    const message = parseMessage(line);
    if (!message) return { text: line };
    if (message.method === "notifications/progress") {
      const token = message.params?.progressToken;
      const about = [...this.pending.values()].find(({ progressToken }) => progressToken === token)?.number;
      return about === undefined ? void this.say(line) : { message, about };
    }
    const pending = message.method === undefined ? this.pending.get(message.id as RequestId) : undefined;
    if (!pending) return { message };
    if (message.error) pending.answer?.reject(Object.assign(new Error(), message.error));
    else pending.answer?.resolve(message.result);
    return pending.delivered;
  }

  private deliver(arrival: Arrival): void {
    if ("exit" in arrival) this.process.exit(arrival.exit);
    else if ("text" in arrival) this.say(arrival.text);
    // On replay, a late answer to a cancelled request has an id that may now be another request's.
    else if (this.conversation.isLive || arrival.message.method !== undefined)
      this.say(JSON.stringify(this.withCurrentToken(arrival.message, arrival.about)));
  }

  private withCurrentToken(message: Message, about: number | undefined): Message {
    if (about === undefined) return message;
    const progressToken = [...this.pending.values()].find(({ number }) => number === about)?.progressToken;
    return { ...message, params: { ...message.params, progressToken } };
  }

  /** The agent's handlers run where the server was started, whichever tool is at work. */
  private say(line: string): void {
    this.port.enter(() => this.process.say(line));
  }
}

export type RequestId = string | number;

/** One JSON-RPC message: a request has `method` and `id`, a notification only `method`, and a response only `id`. */
export interface Message {
  jsonrpc: "2.0";
  id?: RequestId;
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
  return method === "server/discover" || "io.modelcontextprotocol/protocolVersion" in metaOf(params);
}

export function answersOpening({ result }: Message): boolean {
  return isObject(result) && (typeof result.protocolVersion === "string" || Array.isArray(result.supportedVersions));
}

function metaOf(params: Message["params"]): Record<string, unknown> {
  return isObject(params?._meta) ? params._meta : {};
}
