/** A boundary call that is made in Python. Python asks, and gets either the result or a request for the real thing. */
import { withFlags } from "../../base/advice.js";
import { messageOf } from "../../base/errors.js";
import type { Port } from "../../engine/port.js";

/** Its fields depend on `op`. They come from our own package, through a private socket. */
// biome-ignore lint/suspicious/noExplicitAny: each handler names the fields that it takes
export type Message = Record<string, any> & { bytes: Buffer };
export type Reply = Record<string, unknown> & { bytes?: Uint8Array };

export interface Request {
  port: Port;
  call: RemoteCall;
  /** Gives a place in the run a number, by which Python names it. The result also says which boundaries it has. */
  nameScope(port: Port): Reply;
  /** Gives an event its turn, for one that is not the result of a handler. */
  whenIdle(deliver: () => void): void;
}

/** A promise is an event: Python hears of it in order, and once it has done all that follows from the one before. */
export type Handlers = Record<string, (message: Message, request: Request) => Reply | Promise<Reply> | undefined>;

export class RemoteCall {
  readonly aborted = new AbortController();
  /** For the messages that follow the first, by their `op`. */
  followUps: Record<string, (message: Message) => Reply | Promise<Reply> | undefined> = {};
  private waiting: ((reply: Reply) => void) | undefined;
  private readonly unsent: Reply[] = [];
  private takeAnswer: ((answer: Message) => void) | undefined;

  /** Whether Python is doing the real thing, and has yet to answer. */
  get isLive(): boolean {
    return this.takeAnswer !== undefined;
  }

  /** Has Python do the real thing, and gives what came of it. */
  need(fields: Reply = {}): Promise<Message> {
    return new Promise((resolve, reject) => {
      const fail = ({ message, ...fields }: Message) => reject(Object.assign(new Error(message), fields));
      this.takeAnswer = (answer) => (answer.error ? fail(answer.error) : resolve(answer));
      this.send({ ...fields, need: true });
    });
  }

  /** Python may be busy with the real thing, as when a time limit has passed. The reply then waits for its answer. */
  send(reply: Reply): void {
    const { waiting } = this;
    this.waiting = undefined;
    if (waiting) waiting(reply);
    else this.unsent.push(reply);
  }

  awaitReply(waiting: (reply: Reply) => void, answer?: Message): void {
    const ready = this.unsent.shift();
    if (ready) waiting(ready);
    else this.waiting = waiting;
    if (!answer) return;
    this.takeAnswer?.(answer);
    this.takeAnswer = undefined;
  }
}

/** `python` is the exception as Python encoded it, so an error of the engine's has none. */
export function errorReply(error: unknown): Reply {
  return { error: { message: withFlags(messageOf(error)), python: Reflect.get(Object(error), "python") } };
}
