/** What a fork does with a live model call once it is sent: limits its time, keeps its bytes, and converts it. */
import { decodeContent } from "../../../exporters/content-encoding.js";
import { option } from "../../base/advice.js";
import type { Conversion } from "../../providers/conversion.js";
import type { ModelResponse } from "../../providers/provider.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";
import type { WireResponse } from "../http/wire.js";
import { readerOfChunks, wholeBody } from "../http/wire.js";
import { MAX_DELAY_MS, real } from "../real-clock.js";

const BAD_GATEWAY = { status: 502, statusText: "Bad Gateway" };

/** Fails the call when the provider has sent nothing for so long. `outer` cancels it too. */
export async function withTimeout(
  seconds: number,
  outer: AbortSignal | undefined,
  send: (signal: AbortSignal) => Promise<WireResponse>,
): Promise<WireResponse> {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, outer ?? controller.signal]);
  const limited = <T>(pending: Promise<T>) =>
    new Promise<T>((resolve, reject) => {
      const giveUp = () => {
        const error = new Error(
          `The provider sent nothing for ${seconds} s. To wait longer, raise ${option("callTimeout")}.`,
        );
        reject(Object.assign(error, { name: "TimeoutError" }));
        if (!signal.aborted) controller.abort(error);
      };
      const timer = real.setTimeout(giveUp, Math.min(seconds * 1000, MAX_DELAY_MS));
      pending.then(resolve, reject).finally(() => real.clearTimeout(timer));
    });
  const { head, body } = await limited(send(signal));
  return { head, body: body && { ...body, read: () => limited(body.read()) } };
}

/** Keeps what passes of a response, for the calls after it. */
export class ResponseCopy {
  status: number | undefined;
  private readonly chunks: Uint8Array[] = [];
  private encoding: string | undefined;
  private hasEnded = false;

  constructor(private readonly isWhole?: (bytes: Uint8Array) => boolean) {}

  watch({ head, body }: WireResponse): WireResponse {
    this.status = head.status;
    this.encoding = headerValue(head.headers, "content-encoding");
    const read = async () => {
      const chunk = await body?.read();
      if (chunk) this.chunks.push(chunk);
      else this.hasEnded = true;
      return chunk;
    };
    return { head, body: body && { ...body, read } };
  }

  /** Nothing until it is all there. An agent may stop reading at the last event. */
  bytes(): Uint8Array | undefined {
    const bytes = decodeContent(Buffer.concat(this.chunks), this.encoding);
    return this.hasEnded || this.isWhole?.(bytes) ? bytes : undefined;
  }
}

/** A success that holds no whole answer becomes a failure, since in the agent's API it would look finished. */
export async function convertedResponse(
  { head, body }: WireResponse,
  convert: Conversion["convertResponse"],
  onAnswer: (response: ModelResponse) => void,
): Promise<WireResponse> {
  const failed = head.status >= 400;
  const { response, body: answer } = convert(await wholeBody(body, head.headers), failed);
  onAnswer(response);

  const isSpoilt = !failed && response.error !== undefined;
  // The provider may have billed for it, so the agent's SDK is told not to ask again.
  const retry: HeaderList = isSpoilt
    ? [["x-should-retry", "false"]]
    : head.headers.filter(([name]) => name.startsWith("retry-after"));
  const { status, statusText } = isSpoilt ? BAD_GATEWAY : head;
  return {
    head: { status, statusText, headers: [["content-type", answer.contentType], ...retry] },
    body: readerOfChunks(answer.chunks.map((chunk) => Buffer.from(chunk))),
  };
}
