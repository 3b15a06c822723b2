import { hash, timingSafeEqual } from "node:crypto";
import type { StoredSpan } from "../exporters/span.js";
import type { InboxWriter } from "../exporters/stores/inbox.js";
import { messageOf } from "../src/base/errors.js";
import { BadOtlp } from "./decode/bad-otlp.js";
import { Batch, holds } from "./decode/batch.js";
import { type Fields, isFields } from "./decode/fields.js";
import { jsonDocuments } from "./decode/json.js";
import { parseProtobuf } from "./decode/protobuf.js";
import type { Signal } from "./decode/schema.js";
import { MAX_REQUEST_VALUES } from "./limits.js";
import { Refusal } from "./refusal.js";

export type Encoding = "protobuf" | "json";

export interface IntakeOptions {
  writer: InboxWriter;
  /** Applied to each span and log record before it is stored. */
  prepare(span: StoredSpan): StoredSpan;
  /** When set, every export must carry it as a bearer token. */
  token?: string;
  /** Told of whatever was not stored. Senders seldom show what they were answered. */
  onProblem?(message: string): void;
}

export interface PartialSuccess {
  rejected: number;
  errorMessage: string;
}

/** What happens to an export request, whichever transport brought it. */
export class Intake {
  readonly stored = { traces: 0, logs: 0 };

  constructor(private readonly options: IntakeOptions) {}

  authenticate(authorization = ""): void {
    const { token } = this.options;
    if (token === undefined) return;
    const given = /^bearer +(.*)$/i.exec(authorization)?.[1];
    // Digests have one length, so the time taken tells nothing of the token's.
    if (given !== undefined && timingSafeEqual(digest(given), digest(token))) return;
    throw new Refusal("unauthenticated", 'The bearer token is missing or wrong. Send "Authorization: Bearer TOKEN".');
  }

  /** Resolves once the spans are on disk. */
  async accept(body: Buffer, signal: Signal, encoding: Encoding): Promise<PartialSuccess | undefined> {
    const { writer, prepare, onProblem } = this.options;
    const { spans, rejected, reasons } = decode(body, signal, encoding);
    if (spans.length > 0) await writer.commit(spans.map((span) => prepare(span)));
    this.stored[signal] += spans.length;
    if (rejected === 0) return undefined;
    const errorMessage = `Rejected ${rejected} of ${rejected + spans.length}: ${reasons.join("; ")}.`;
    onProblem?.(errorMessage);
    return { rejected, errorMessage };
  }

  /** What to answer for an error, which is also reported. One that is not the sender's fault is worth a retry. */
  refuse(error: unknown): Refusal {
    const isRefusal = error instanceof Refusal;
    const refusal = isRefusal ? error : new Refusal("unavailable", "The receiver cannot store spans at the moment.");
    this.options.onProblem?.(`Refused a request. ${refusal.message}${isRefusal ? "" : ` ${messageOf(error)}`}`);
    return refusal;
  }
}

function decode(body: Buffer, signal: Signal, encoding: Encoding): Batch {
  try {
    const batch = new Batch();
    batch.add(encoding === "json" ? parseJson(body, signal) : parseProtobuf(body, signal, MAX_REQUEST_VALUES), signal);
    return batch;
  } catch (error) {
    if (!(error instanceof BadOtlp)) throw error;
    if (error.tooLarge) throw new Refusal("tooLarge", `The body is too large: ${error.message}. Send smaller batches.`);
    throw new Refusal("malformed", `The body cannot be read as OTLP ${signal}: ${error.message}.`);
  }
}

function parseJson(body: Buffer, signal: Signal): Fields {
  const [first, second] = jsonDocuments(body.toString(), MAX_REQUEST_VALUES);
  const request = first?.value ?? {};
  if (second || !isFields(request)) throw new BadOtlp("it must be one JSON object");
  // Unknown fields must be ignored, but a 200 for another signal's data would claim that it was stored.
  const misdirected = ["resourceSpans", "resourceLogs", "resourceMetrics"].find((key) => key in request);
  if (misdirected && !holds(request, signal)) throw new BadOtlp(`it holds "${misdirected}"`);
  return request;
}

function digest(text: string): Buffer {
  return hash("sha256", text, "buffer");
}
