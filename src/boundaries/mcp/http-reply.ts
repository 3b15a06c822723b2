/** Reads a real server's HTTP response as MCP messages, and writes the client's. */
import { createParser } from "eventsource-parser";
import { asObject } from "../../base/json.js";
import type { Port, WireResponse } from "../../engine/port.js";
import { wholeBody } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { ResponseHead } from "../../session/step.js";
import { type Message, parseMessage } from "./messages.js";

export const EVENTS = "text/event-stream";

/** An HTTP error, such as the 401 that starts a log-in, is the client's to act on. */
export async function refusalOf(response: WireResponse, port: Port): Promise<Error> {
  const { status, statusText } = response.head;
  const body = await textOf(response);
  const kept = response.head.headers.filter(([name]) =>
    /^(content-type|www-authenticate|retry-after|location)$/i.test(name),
  );
  const head = { status, statusText, headers: port.redactor.headers(kept) };
  return Object.assign(new Error(`HTTP ${status}`), { name: "HttpRefusal", head, body });
}

async function textOf({ head, body }: WireResponse): Promise<string> {
  return Buffer.from(await wholeBody(body, head.headers)).toString();
}

export async function readMessages(response: WireResponse, onMessage: (message: Message) => unknown): Promise<void> {
  const { head, body } = response;
  const take = (text: string) => {
    const message = parseMessage(text);
    if (message) onMessage(message);
  };
  if (!headerValue(head.headers, "content-type")?.includes(EVENTS)) return take(await textOf(response));
  const parser = createParser({ onEvent: ({ data }) => take(data) });
  const decoder = new TextDecoder();
  for (let chunk = await body?.read(); chunk; chunk = await body?.read())
    parser.feed(decoder.decode(chunk, { stream: true }));
}

/** The response that the client gets. Its head goes with its first message, since the request may yet fail. */
export class Reply {
  head: ResponseHead | undefined;
  readonly response: Promise<WireResponse>;
  private settle!: { resolve(response: WireResponse): void; reject(error: unknown): void };
  private output!: ReadableStreamDefaultController<Uint8Array>;
  private readonly reader = new ReadableStream<Uint8Array>({
    start: (output) => (this.output = output),
  }).getReader();
  private isOpen = true;

  constructor(signal: AbortSignal | undefined) {
    this.response = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    this.response.catch(() => {});
    const abort = () => this.fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    const release = () => signal?.removeEventListener("abort", abort);
    this.reader.closed.then(release, release);
  }

  get isStream(): boolean {
    return headerValue(this.head?.headers ?? [], "content-type")?.includes(EVENTS) === true;
  }

  start(): Promise<WireResponse> {
    const body = { read: async () => (await this.reader.read()).value, cancel: () => this.end() };
    if (this.head) this.settle.resolve({ head: this.head, body });
    return this.response;
  }

  write(message: Message): void {
    const json = JSON.stringify(message);
    this.push(this.isStream ? `event: message\ndata: ${json}\n\n` : json);
  }

  end(message?: Message): void {
    if (message) this.write(message);
    if (this.isOpen) this.output.close();
    this.isOpen = false;
  }

  fail(error: unknown): void {
    const { name, head, body } = asObject(error);
    if (name === "HttpRefusal") {
      this.head = head as ResponseHead;
      this.push(String(body));
      this.end();
      return;
    }
    this.settle.reject(error);
    if (this.isOpen) this.output.error(error);
    this.isOpen = false;
  }

  private push(text: string): void {
    void this.start();
    if (this.isOpen && text) this.output.enqueue(Buffer.from(text));
  }
}
