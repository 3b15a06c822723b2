import type { CallScope } from "../call-scope.js";
import { real } from "../real-clock.js";
import { inScope } from "../shared-state.js";
import { type Arrival, invoke, receive } from "./invoke.js";
import type { Invocation } from "./value-log.js";

/** The step that opens a connection. Its result, `Opened`, is stored, so it must be plain data. */
export interface Opening<Opened> extends Invocation {
  /** The name of the steps for what the other end sends. No other connection of the run may have the same one. */
  incomingName(opened: Opened): string;
}

/**
 * A two-way connection, such as an MCP server's pipes or a socket. If its opening step is served, nothing is opened, and
 * the recorded messages arrive in their recorded order.
 */
export class Conversation<Opened, Message> {
  readonly opened: Opened;
  /** Whether the real connection was opened. */
  isLive = false;
  private readonly incoming: Arrival;
  private listener: (message: Message) => void = () => {};
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    opening: Opening<Opened>,
    private readonly scope: CallScope,
    open: () => Opened,
  ) {
    this.opened = invoke(opening, scope, () => {
      this.isLive = true;
      // In the caller's scope: the connection outlasts this step, and its events do not belong to it.
      return inScope(scope, open);
    }) as Opened;
    this.incoming = { kind: "input", name: opening.incomingName(this.opened) };
  }

  /** Sets who gets the incoming messages, live or recorded. It is called in the scope that opened the connection. */
  listen(listener: (message: Message) => void): void {
    this.listener = listener;
    if (!this.isLive) void this.playIncoming();
  }

  /** An outgoing message. On replay `write` is not called, and the messages that came after this one wait for it. */
  send(call: Invocation, write?: () => void): void {
    invoke({ ...call, arrived: true }, this.scope, () => {
      if (write && !this.isLive) throw new Error(`${call.name} cannot go live on a connection that was replayed.`);
      write?.();
      return null;
    });
  }

  /**
   * Takes something that the real connection received. `read` is called once all that came earlier has reached the
   * agent. It gives the message to record and deliver, or nothing if it has dealt with it, as with a request's answer.
   */
  hear(read: () => Message | Promise<undefined> | undefined): void {
    const take = async (message: Message | undefined) => {
      if (message === undefined) return;
      // Not `receive`, which in a fork would wait for the recording.
      await new Promise((resolve) => real.setImmediate(resolve));
      invoke({ ...this.incoming, input: null, arrived: true }, this.scope, () => message);
      this.deliver(message);
    };
    // What the agent's own listeners throw must stay an uncaught exception.
    const rethrow = (error: unknown) =>
      queueMicrotask(() => {
        throw error;
      });
    this.queue = this.queue.then<Message | undefined>(read).then(take).catch(rethrow);
  }

  private async playIncoming(): Promise<void> {
    const recorded = this.scope.run.player?.unused.filter(({ name }) => name === this.incoming.name) ?? [];
    for (const _ of recorded)
      this.deliver((await receive(this.incoming, this.scope, () => new Promise(() => {}))) as Message);
  }

  private deliver(message: Message): void {
    inScope(this.scope, () => this.listener(message));
  }
}
