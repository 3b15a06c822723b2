import { bodyBytes, bodyOf, withLengthGrown } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { headerValue } from "../../session/exact-step.js";
import type { Outcome, ResponseHead } from "../../session/step.js";
import type { CallResult } from "../call.js";

const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** What the agent has been given of one response. */
export class ResponseLog {
  head: ResponseHead | undefined;
  private chunks: Uint8Array[] = [];
  private size = 0;

  add(chunk: Uint8Array): void {
    this.size += chunk.length;
    if (this.size > MAX_BODY_BYTES) this.chunks = [];
    else this.chunks.push(chunk);
  }

  result(outcome: Outcome, redactor: Redactor): CallResult {
    if (!this.head) return { outcome };
    const { headers, url } = this.head;
    const head = { ...this.head, headers: redactor.headers(headers), url: url && redactor.url(url) };
    if (this.size > MAX_BODY_BYTES)
      return { outcome, head, problem: "its response is over the limit of 64 MiB, and was not kept" };

    const original = bodyOf(Buffer.concat(this.chunks));
    const lengths = this.chunks.map((chunk) => chunk.length);
    const { body, chunks } = redactor.response(original, lengths, headerValue(headers, "content-encoding"));
    if (body !== original) head.headers = withLengthGrown(head.headers, bodyBytes(body).length - this.size);
    return { outcome, head, body, chunks };
  }
}
