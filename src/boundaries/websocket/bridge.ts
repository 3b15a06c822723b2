import { hash } from "node:crypto";
import { Duplex } from "node:stream";
import { isObject, parseJson } from "../../base/json.js";
import { type Conversation, isLoopback, outsideRuns, type Port } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList, ResponseHead } from "../../session/step.js";
import { frameOf, type Message, messageReader } from "./frames.js";

/** The server's answer to the handshake: with a socket if it agreed, and else with a body. */
export interface Handshake extends ResponseHead {
  socket?: Duplex;
  body?: string;
}

type Arrival = Message | Omit<Handshake, "socket"> | { end: true } | { error: unknown };

const ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const NOT_OPENED = "The fork did not open this WebSocket.";

/**
 * The socket that a WebSocket client gets. The client's own code frames and parses as always, and each message between it
 * and the real socket, if there is one, is a step.
 */
export class Bridge extends Duplex {
  /** Takes what the client writes. */
  onWritten: (bytes: Buffer) => void = () => {};
  /** As with a real socket, the server's end is the client's too. */
  override allowHalfOpen = false;
  private real: Duplex | undefined;

  /** `connect` makes the real handshake with these headers. `onAnswer` is told how it went, live or recorded. */
  open(
    port: Port,
    url: URL,
    headers: HeaderList,
    connect: (headers: HeaderList) => Promise<Handshake>,
    onAnswer: (answer: Handshake) => void,
  ): void {
    const host = isLoopback(url.hostname) ? "localhost" : url.host;
    const address = `${url.protocol.replace("http", "ws")}//${host}${url.pathname}`;
    const sockets = port.stateFor("websockets", () => ({ count: port.unusedSteps.filter(isOpening).length }));
    const opening = {
      kind: "websocket" as const,
      name: `open ${address}`,
      input: { url: port.redactor.url(address + url.search) },
      traits: ["opening" as const],
      empty: { value: { socket: 0 }, returns: "value" as const },
      incomingKind: "websocket" as const,
      incomingName: ({ socket }: { socket: number }) => `receive ${socket}`,
      outgoingName: ({ socket }: { socket: number }) => `send ${socket}`,
    };
    const conversation: Conversation<{ socket: number }, Arrival> = port.converse(opening, () => ({
      socket: ++sockets.count,
    }));
    const name = opening.outgoingName(conversation.opened);
    this.onWritten = messageReader((message, frames) =>
      conversation.send({ kind: "websocket", name, input: compared(message) }, () => this.real?.write(frames)),
    );
    conversation.listen((arrival) => {
      if (this.destroyed) return;
      if ("error" in arrival) this.destroy(arrival.error as Error);
      else if ("status" in arrival) onAnswer(answerTo(headers, arrival));
      else this.push("end" in arrival ? null : frameOf(arrival));
    });
    if (conversation.opened.socket === 0) this.destroy(new Error(NOT_OPENED));
    if (!conversation.isLive) return;

    // Compression is not offered, so that messages can be read and redacted.
    const offered = headers.filter(([header]) => header.toLowerCase() !== "sec-websocket-extensions");
    // Once the client has let go of its end, it hears nothing more.
    const hear = (arrival: Arrival) => conversation.hear(() => (this.destroyed ? undefined : arrival));
    const onHandshake = ({ socket, ...head }: Handshake) => {
      this.real = socket;
      if (this.destroyed) socket?.destroy();
      hear({ ...head, headers: port.redactor.headers(head.headers) });
      socket?.on("data", messageReader(hear)).on("error", (error) => hear({ error }));
      socket?.on("close", () => hear({ end: true })).on("end", () => socket.end());
    };
    outsideRuns(() => connect(offered).then(onHandshake, (error) => hear({ error })));
  }

  override _write(bytes: Buffer, _encoding: string, done: (error?: Error) => void): void {
    try {
      this.onWritten(bytes);
    } catch (error) {
      return void done(error as Error);
    }
    // So that a client which sends faster than the network still sees its buffer grow.
    if (this.real?.writableNeedDrain) this.real.once("drain", done);
    else done();
  }

  override _final(done: () => void): void {
    this.real?.end();
    done();
  }

  override _read(): void {}

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (error || !this.writableFinished) this.real?.destroy();
    done(error);
  }

  // Clients call these, which a real socket has.
  setTimeout = () => this;
  setNoDelay = () => this;
  setKeepAlive = () => this;
  ref = () => this.passOn("ref");
  unref = () => this.passOn("unref");

  private passOn(method: string): this {
    Reflect.get(this.real ?? {}, method)?.call(this.real);
    return this;
  }
}

function isOpening({ kind, name }: { kind: string; name: string }): boolean {
  return kind === "websocket" && name.startsWith("open ");
}

/** JSON is compared as JSON, so that drift names a path. A number of sixteen digits would not survive that. */
function compared(message: Message): unknown {
  const json = "text" in message && !/\d{16}/.test(message.text) ? parseJson(message.text) : undefined;
  return isObject(json) ? { json } : message;
}

/** The client checks the answer against the key that it has just made up. */
function answerTo(request: HeaderList, answer: Handshake): Handshake {
  const key = headerValue(request, "sec-websocket-key");
  const headers = answer.headers.filter(
    ([name]) => !/^(sec-websocket-accept|content-length|transfer-encoding)$/i.test(name),
  );
  if (answer.status === 101) headers.push(["sec-websocket-accept", hash("sha1", key + ACCEPT_SUFFIX, "base64")]);
  else headers.push(["content-length", String(Buffer.byteLength(answer.body ?? ""))]);
  return { ...answer, headers };
}
