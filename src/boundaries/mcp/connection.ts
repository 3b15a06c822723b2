import { currentScope, inScope, type Scope } from "../../engine/scope.js";
import { type Message, metaOf, parseMessage, type RequestId } from "./messages.js";
import { stepsAhead } from "./recorded.js";
import type { Exit, ServerProcess } from "./server-process.js";

/** What a server says unasked. `about` numbers the request whose progress it reports. */
type Arrival = { message: Message; about?: number } | { text: string } | { exit: Exit };

interface Pending {
  progressToken: unknown;
  /** Its place among the requests that a replay also makes. Absent for one made inside a tool. */
  number?: number;
  /** Set while a live server owes the answer. */
  answer?: { resolve(result: unknown): void; reject(error: Error): void };
  delivered?: Promise<void>;
}

/** The name of the error that a step ends with when the agent cancelled the request, or the server exited first. */
const UNANSWERED = "Unanswered";

/**
 * One conversation with an MCP server. Each request is a step, and so is all that the server says unasked. Request ids
 * and progress tokens never count: a replay skips the requests that served tools made, so it numbers the rest anew.
 */
export class Connection {
  private readonly pending = new Map<RequestId, Pending>();
  private readonly arrival: { kind: "input"; name: string };
  private requests = 0;
  /** A live server's output is handed on one line at a time, so that it keeps its order through the engine. */
  private inbox: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly process: ServerProcess,
    private readonly scope: Scope,
    private readonly server: number,
    private readonly live: boolean,
  ) {
    this.arrival = { kind: "input", name: `mcp:server-${server}` };
    if (live) this.listenLive();
    else void this.listenRecorded();
  }

  /** Takes a line that the agent is writing to the server. */
  hear(line: string): void {
    const message = parseMessage(line);
    if (!message) return;
    const { id, method, params, result, error } = message;
    if (method === "notifications/cancelled") this.giveUp(params?.requestId as RequestId, "The agent cancelled it.");
    if (id === undefined) return;
    if (method !== undefined) this.request(id, method, params);
    else {
      const input = { server: this.server, ...(error ? { error } : { result }) };
      this.scope.run.invoke({ kind: "tool", name: "mcp:reply", input }, this.scope, () => null);
    }
  }

  private request(id: RequestId, method: string, params: Message["params"] = {}): void {
    const scope = currentScope() ?? this.scope;
    const number = scope.tool === this.scope.tool ? this.requests++ : undefined;
    const pending: Pending = { progressToken: metaOf(params).progressToken, number };
    this.pending.set(id, pending);

    const { _meta, ...compared } = params;
    const call =
      method === "tools/call"
        ? { name: String(params.name), input: params.arguments ?? {} }
        : { name: `mcp:${method}`, input: { server: this.server, params: compared } };
    const outcome = scope.run.invoke({ kind: "tool", ...call }, scope, () => this.awaitAnswer(pending));
    pending.delivered = Promise.resolve(outcome).then(
      (result) => this.respond(id, { result }),
      (error: Error) =>
        this.respond(id, error.name === UNANSWERED ? undefined : { error: { ...error, message: error.message } }),
    );
  }

  private awaitAnswer(pending: Pending): Promise<unknown> {
    return new Promise((resolve, reject) => {
      pending.answer = { resolve, reject };
      if (!this.live) reject(Object.assign(new Error("Replay did not start this MCP server."), { code: -32603 }));
    });
  }

  private respond(id: RequestId, response: Pick<Message, "result" | "error"> | undefined): void {
    this.pending.delete(id);
    if (response) this.say(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
  }

  private giveUp(id: RequestId, why: string): void {
    this.pending.get(id)?.answer?.reject(Object.assign(new Error(why), { name: UNANSWERED }));
  }

  private listenLive(): void {
    const enqueue = (work: () => Promise<unknown> | undefined) => {
      // What the agent's own listeners throw is as uncaught as it would be without us.
      this.inbox = this.inbox.then(work).catch((error) => queueMicrotask(() => raise(error)));
    };
    this.process.onLine = (line) => enqueue(() => this.takeLine(line));
    this.process.onExit = (exit) =>
      enqueue(() => {
        for (const id of this.pending.keys()) this.giveUp(id, "The server exited before it answered.");
        return this.record({ exit });
      });
  }

  private takeLine(line: string): Promise<unknown> | undefined {
    const message = parseMessage(line);
    if (!message) return this.record({ text: line });
    if (message.method === "notifications/progress") {
      const token = message.params?.progressToken;
      const about = [...this.pending.values()].find(({ progressToken }) => progressToken === token)?.number;
      return about === undefined ? void this.say(line) : this.record({ message, about });
    }
    const pending = message.method === undefined ? this.pending.get(message.id as RequestId) : undefined;
    if (!pending) return this.record({ message });
    if (message.error) pending.answer?.reject(Object.assign(new Error(), message.error));
    else pending.answer?.resolve(message.result);
    return pending.delivered;
  }

  private async record(arrival: Arrival): Promise<void> {
    await this.scope.run.receive(this.arrival, this.scope, async () => arrival);
    this.deliver(arrival);
  }

  private async listenRecorded(): Promise<void> {
    const { run } = this.scope;
    for (const _ of stepsAhead(run, this.arrival.name)) {
      const arrival = (await run.receive(this.arrival, this.scope, () => new Promise(() => {}))) as Arrival;
      // A late answer to a cancelled request has an id that may now be another request's.
      if (!("message" in arrival) || arrival.message.method !== undefined) this.deliver(arrival);
    }
  }

  private deliver(arrival: Arrival): void {
    if ("exit" in arrival) inScope(this.scope, () => this.process.exit(arrival.exit));
    else if ("text" in arrival) this.say(arrival.text);
    else this.say(JSON.stringify(this.withCurrentToken(arrival.message, arrival.about)));
  }

  private withCurrentToken(message: Message, about: number | undefined): Message {
    if (about === undefined) return message;
    const progressToken = [...this.pending.values()].find(({ number }) => number === about)?.progressToken;
    return { ...message, params: { ...message.params, progressToken } };
  }

  /** The agent's handlers run where the server was started, whichever tool is at work. */
  private say(line: string): void {
    inScope(this.scope, () => this.process.say(line));
  }
}

function raise(error: unknown): never {
  throw error;
}
