import { on } from "node:events";
import type { ClientHttp2Session, ClientHttp2Stream } from "node:http2";
import { Duplex } from "node:stream";
import { type Port, packageSite, READ_AHEAD, real, type TimerHandle, type WireResponse } from "../../engine/port.js";
import type { ResponseHead } from "../../session/step.js";
import { headerList } from "../header-forms.js";
import { addTrailers, headersOf, trailersOf } from "./trailers.js";

const [NO_ERROR, INTERNAL_ERROR, CANCEL] = [0, 2, 8];
const END_HEADERS = 4;

/** As much of a `ClientHttp2Stream` as clients use. It reads a live and a recorded response alike. */
export class CapturedStream extends Duplex {
  readonly pending = false;
  readonly id = 1;
  rstCode = NO_ERROR;
  aborted = false;
  readonly control = new AbortController();
  private readonly written: Buffer[] = [];
  private wantsMore: (() => void) | undefined;
  private timer: TimerHandle | undefined;

  constructor(
    readonly session: ClientHttp2Session,
    readonly sentHeaders: object,
    private readonly port: Port,
    /** Told of each piece of the request, and then of all of it. */
    private readonly sink: { write(bytes: Buffer, done: () => void): void; end(body: Buffer): void },
  ) {
    super();
  }

  /** Never rejects: the agent gets the error. */
  async deliver(response: Promise<WireResponse>): Promise<void> {
    try {
      const { head, body } = await response;
      // On the next tick, so that what the agent's listeners throw is an uncaught exception.
      const emit = (...event: [string, ...unknown[]]) => process.nextTick(() => this.destroyed || this.emit(...event));
      emit("response", { ":status": head.status, ...headersOf(head) }, END_HEADERS);
      for (let chunk = await body?.read(); chunk; chunk = await body?.read()) {
        this.timer?.refresh();
        const bytes = Buffer.from(chunk);
        await new Promise<void>((resolve) => {
          this.wantsMore = resolve;
          process.nextTick(() => this.push(bytes) && resolve());
        });
      }
      const trailers = trailersOf(head);
      if (Object.keys(trailers).length > 0) emit("trailers", trailers, END_HEADERS);
      process.nextTick(() => {
        this.push(null);
        // A real stream closes when its response has ended, also one that nobody reads.
        if (!this.readableDidRead && this.readableFlowing === null && this.readableLength === 0) this.resume();
      });
    } catch (error) {
      if (!this.destroyed) this.rstCode = INTERNAL_ERROR;
      this.destroy(error as Error);
    }
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.written.push(Buffer.from(bytes));
    this.sink.write(bytes, done);
  }

  override _final(done: () => void): void {
    this.sink.end(Buffer.concat(this.written));
    done();
  }

  override _read(): void {
    this.wantsMore?.();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.timer?.close();
    this.control.abort();
    done(error);
  }

  close(code = NO_ERROR, callback?: () => void): void {
    if (callback) this.once("close", callback);
    this.rstCode = code;
    this.aborted = !this.writableEnded;
    this.destroy();
  }

  setTimeout(delayMs: number, listener?: () => void): this {
    this.timer?.close();
    if (listener) this.once("timeout", listener);
    const timer = { callback: () => void this.emit("timeout"), delayMs, repeats: false };
    const startReal = (fire: () => void) => real.setTimeout(fire, delayMs);
    this.timer = delayMs > 0 ? this.port.timer(timer, packageSite("node:http2"), startReal).unref() : undefined;
    return this;
  }

  priority(): void {}
}

/** The response on a real stream. */
export function responseOn(stream: ClientHttp2Stream, signal: AbortSignal | undefined): Promise<WireResponse> {
  signal?.addEventListener("abort", () => stream.close(CANCEL));
  return new Promise((resolve, reject) => {
    stream.on("error", reject).on("close", () => reject(new Error("The stream closed with no response.")));
    stream.on("response", ({ ":status": status = 0, ...fields }) => {
      const head: ResponseHead = { status, statusText: "", headers: headerList(fields) };
      stream.on("trailers", (trailers) => addTrailers(head, trailers));
      const events = on(stream, "data", { close: ["end", "close"], highWaterMark: READ_AHEAD });
      const read = async () => {
        const { value } = await events.next();
        if (!value && stream.rstCode) throw new Error(`The stream was reset with the code ${stream.rstCode}.`);
        return value?.[0];
      };
      resolve({ head, body: { read, cancel: () => stream.close(CANCEL) } });
    });
  });
}
