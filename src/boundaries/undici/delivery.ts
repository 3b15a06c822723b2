import { systemCodeOf } from "../../base/errors.js";
import type { WireResponse } from "../../engine/port.js";
import type { HeaderList } from "../../session/step.js";
import { headerFields } from "../header-forms.js";
import type { Controller, Handler } from "./protocol.js";

/** Gives a live or a recorded response to the agent's handler, and is the controller by which it pauses or aborts. */
export class Delivery implements Controller {
  paused = false;
  /** Only by the handler's own wish: a retrying handler throws to get another try, and then looks at this. */
  aborted = false;
  rawHeaders: Buffer[] | null = null;
  readonly rawTrailers: Buffer[] = [];
  private readonly control = new AbortController();
  readonly signal: AbortSignal = this.control.signal;
  private readonly handler: Handler;
  private wake: (() => void) | undefined;
  private ended = false;

  constructor(handler: Handler) {
    this.handler = handler.onRequestStart ? handler : withNewerMethods(handler);
  }

  get reason(): unknown {
    return this.signal.reason ?? null;
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    this.wake?.();
  }

  abort(reason?: unknown): void {
    this.aborted = true;
    if (this.ended) return;
    const byDefault = () =>
      Object.assign(new Error("Request aborted"), { name: "AbortError", code: "UND_ERR_ABORTED" });
    this.control.abort(reason ?? byDefault());
    this.resume();
    this.fail(this.reason);
  }

  /** Never rejects: the handler gets the error. */
  async deliver(respond: () => Promise<WireResponse>): Promise<void> {
    try {
      this.handler.onRequestStart?.(this);
      await this.play(await respond());
    } catch (error) {
      this.fail(error);
    }
  }

  private async play({ head, body }: WireResponse): Promise<void> {
    const { handler, signal } = this;
    signal.throwIfAborted();
    this.rawHeaders = head.headers.flat().map((text) => Buffer.from(text, "latin1"));
    const lowerCase: HeaderList = head.headers.map(([name, value]) => [name.toLowerCase(), value]);
    handler.onResponseStarted?.();
    handler.onResponseStart?.(this, head.status, headerFields(lowerCase), head.statusText);
    while (body) {
      if (this.paused && !signal.aborted) await new Promise<void>((resolve) => (this.wake = resolve));
      signal.throwIfAborted();
      const chunk = await body.read();
      signal.throwIfAborted();
      if (!chunk) break;
      // A copy, because the agent may change its bytes, and the log holds these.
      handler.onResponseData?.(this, Buffer.from(chunk));
    }
    signal.throwIfAborted();
    handler.onResponseEnd?.(this, {});
    this.ended = true;
  }

  private fail(error: unknown): void {
    if (this.ended) return;
    this.ended = true;
    // This ends the step and the live request, if it was the handler that threw.
    this.control.abort(error);
    this.handler.onResponseError?.(this, withUndiciClass(error));
  }
}

function withNewerMethods(handler: Handler): Handler {
  return {
    onRequestStart: (controller) => handler.onConnect?.((reason) => controller.abort(reason)),
    onResponseStarted: () => handler.onResponseStarted?.(),
    onResponseStart(controller, status, _, statusText) {
      const headers = controller.rawHeaders as Buffer[];
      if (handler.onHeaders?.(status, headers, () => controller.resume(), statusText) === false) controller.pause();
    },
    onResponseData: (controller, chunk) => handler.onData?.(chunk) === false && controller.pause(),
    onResponseEnd: () => handler.onComplete?.([]),
    onResponseError: (_, error) => handler.onError?.(error),
  };
}

/** Undici's error classes answer `instanceof` by these symbols, which a recorded error has lost. */
function withUndiciClass(error: unknown): unknown {
  const code = systemCodeOf(error);
  if (!String(code).startsWith("UND_ERR")) return error;
  for (const name of ["UND_ERR", code]) {
    Reflect.defineProperty(error as object, Symbol.for(`undici.error.${name}`), { value: true });
  }
  return error;
}
