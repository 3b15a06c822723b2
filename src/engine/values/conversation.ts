import type { StepKind } from "../../session/step-kinds.js";
import type { CallScope } from "../call-scope.js";
import { real } from "../real-clock.js";
import { inScope } from "../shared-state.js";
import { type Arrival, invoke, receive } from "./invoke.js";
import type { Invocation } from "./value-log.js";

/** The step that opens a connection. Its result, `Opened`, is stored, so it must be plain data. */
export interface Opening<Opened> extends Invocation {
  /** The name of the steps for what the other end sends. No other connection of the run may have the same one. */
  incomingName(opened: Opened): string;
  /** Default: `input`. */
  incomingKind?: StepKind;
  /** The name of the steps for what the agent sends, if the other end answers those. */
  outgoingName?(opened: Opened): string;
}

/** What the other end of a connection sends unasked. Each message is a step, and on replay they come in their order. */
export class Incoming<Message> {
  private listener: (message: Message) => void = () => {};
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly arrival: Arrival,
    protected readonly scope: CallScope,
    /** Whether there is a real connection. */
    readonly isLive: boolean,
  ) {}

  /** Sets who gets the messages, live or recorded. It is called in the scope that opened the connection. */
  listen(listener: (message: Message) => void): void {
    this.listener = listener;
    // The run has been stopped if this fails.
    if (!this.isLive) this.play().catch((error) => this.scope.run.player?.order.stopped || rethrow(error));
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
      const call = { ...this.arrival, input: null, arrived: true, mustBeLive: true };
      if (!this.scope.run.ended) invoke(call, this.scope, () => message);
      this.deliver(message);
    };
    this.queue = this.queue.then<Message | undefined>(read).then(take).catch(rethrow);
  }

  /** Settles once the recorded step with this `seq` may come. */
  protected async whenDue(_seq: number): Promise<void> {}

  private async play(): Promise<void> {
    const { player } = this.scope.run;
    for (const { seq } of player?.unused.filter(({ name }) => name === this.arrival.name) ?? []) {
      await this.whenDue(seq);
      const message = (await receive(this.arrival, this.scope, () => new Promise(() => {}))) as Message;
      queueMicrotask(() => this.deliver(message));
    }
  }

  private deliver(message: Message): void {
    inScope(this.scope, () => this.listener(message));
  }
}

/**
 * A two-way connection, such as an MCP server's pipes or a socket. If its opening step is served, nothing is opened, and
 * the recorded messages arrive in their recorded order.
 */
export class Conversation<Opened, Message> extends Incoming<Message> {
  readonly opened: Opened;
  private readonly outgoing: string | undefined;
  private onSend = () => {};

  constructor(opening: Opening<Opened>, scope: CallScope, open: () => Opened) {
    let isLive = false;
    const opened = invoke(opening, scope, () => {
      isLive = true;
      // In the caller's scope: the connection outlasts this step, and its events do not belong to it.
      return inScope(scope, open);
    }) as Opened;
    super({ kind: opening.incomingKind ?? "input", name: opening.incomingName(opened) }, scope, isLive);
    this.opened = opened;
    this.outgoing = opening.outgoingName?.(opened);
  }

  /** An outgoing message. On replay `write` is not called, and the messages that came after this one wait for it. */
  send(call: Invocation, write?: () => void): void {
    const { run } = this.scope;
    const live = () => {
      if (write && !this.isLive) {
        const message = `A new message cannot be sent on a connection that was replayed (${call.name}). Fork at a step before it opens.`;
        throw run.stop({ reason: "cannotGoLive", step: run.player?.dueStep ?? 0, message });
      }
      write?.();
      return null;
    };
    if (run.ended && this.isLive) live();
    else invoke({ ...call, arrived: true, mustBeLive: this.isLive }, this.scope, live);
    this.onSend();
  }

  /** A fork has dropped the recorded order, and an answer must still wait for its question. */
  protected override async whenDue(seq: number): Promise<void> {
    const { player } = this.scope.run;
    const isAsked = () => !player?.unused.some((step) => step.name === this.outgoing && step.seq < seq);
    while (!isAsked()) await new Promise<void>((resolve) => (this.onSend = resolve));
  }
}

/** What the agent's own listeners throw must stay an uncaught exception. */
function rethrow(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
