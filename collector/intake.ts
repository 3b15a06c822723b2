import { DELTAS } from "../exporters/otlp/exported-deltas.js";
import type { StoredSpan } from "../exporters/span.js";
import type { InboxWriter } from "../exporters/stores/store.js";
import { messageOf } from "../src/base/errors.js";
import { isObject, type JsonObject } from "../src/base/json.js";
import { isSameSecret } from "../src/base/same-secret.js";
import { Batch, holds } from "./decode/batch.js";
import { BadOtlp, TooMuchOtlp } from "./decode/fields.js";
import { eachJsonDocument } from "./decode/json.js";
import { parseProtobuf } from "./decode/protobuf.js";
import type { Signal } from "./decode/schema.js";
import { Metrics } from "./metrics.js";
import { RefusedSpans } from "./refused-spans.js";

/** After decompression. */
export const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
const MAX_REQUEST_VALUES = 4_000_000;
/** How long a sender may take over one request. */
export const REQUEST_TIMEOUT_MS = 30_000;

const HAS_DELTAS = "a span comes from an exported file that keeps its history as deltas, which only import reads";

/** The gRPC code for each HTTP status with which a request is rejected. OTLP clients retry only 503. */
const GRPC_CODES = { 400: 3, 401: 16, 404: 12, 405: 12, 413: 8, 415: 3, 503: 14 };

/** Why an export request was rejected. Nothing in it counts as received. */
export class RequestError extends Error {
  readonly grpcCode: number;

  constructor(
    readonly httpStatus: keyof typeof GRPC_CODES,
    message: string,
  ) {
    super(message);
    this.grpcCode = GRPC_CODES[httpStatus];
  }
}

export type Encoding = "protobuf" | "json";

export interface IntakeOptions {
  writer: InboxWriter;
  /** Applied to each span and log record before it is stored. */
  prepare(span: StoredSpan): StoredSpan;
  /** When set, every export must carry it as a bearer token. */
  token?: string;
  /** Called for whatever was not stored, since senders seldom show the response that they got. */
  onProblem?(message: string): void;
}

export type PartialSuccess = { rejected: number; errorMessage: string };

/** Authenticates, decodes and stores export requests, for both HTTP and gRPC. */
export class Intake {
  readonly metrics = new Metrics();
  /** What could not be written. It is noted in the store when that can be written again, as the sender may give up. */
  private readonly unwritten = new RefusedSpans();

  constructor(private readonly options: IntakeOptions) {}

  authenticate(authorization = ""): void {
    const { token } = this.options;
    if (token === undefined) return;
    const given = /^bearer +(.*)$/i.exec(authorization)?.[1];
    if (given !== undefined && isSameSecret(given, token)) return;
    throw new RequestError(401, 'The bearer token is missing or wrong. Send "Authorization: Bearer TOKEN".');
  }

  /** Resolves once the spans are on disk. */
  async accept(body: Buffer, signal: Signal, encoding: Encoding): Promise<PartialSuccess | undefined> {
    const { metrics } = this;
    metrics.bytes += body.length;
    const { spans, rejected, reasons } = await this.decode(body, signal, encoding);
    if (spans.length > 0) await this.store(spans, signal);
    metrics.stored[signal] += spans.length;
    if (signal === "traces") metrics.refusedSpans += rejected;
    if (rejected === 0) return undefined;
    const errorMessage = `Rejected ${rejected} of ${rejected + spans.length}: ${reasons.join("; ")}.`;
    this.options.onProblem?.(errorMessage);
    return { rejected, errorMessage };
  }

  /** Notes in the store which spans were refused for good, so that their sessions do not look whole. Never throws. */
  async noteRefused(refused: RefusedSpans): Promise<void> {
    const { writer, prepare } = this.options;
    this.metrics.refusedSpans += refused.count;
    if (refused.count > 0) await writer.commit(refused.take().map(prepare)).catch(() => {});
  }

  /** Reports an error, and returns what to answer. One that is not the sender's fault asks for a retry. */
  reject(cause: unknown): RequestError {
    const isKnown = cause instanceof RequestError;
    const error = isKnown ? cause : new RequestError(503, "The receiver cannot store spans at the moment.");
    const { refusedRequests } = this.metrics;
    refusedRequests.set(error.httpStatus, (refusedRequests.get(error.httpStatus) ?? 0) + 1);
    this.options.onProblem?.(`Refused a request. ${error.message}${isKnown ? "" : ` ${messageOf(cause)}`}`);
    return error;
  }

  private async decode(body: Buffer, signal: Signal, encoding: Encoding): Promise<Batch> {
    try {
      return decode(body, signal, encoding);
    } catch (error) {
      const refused = new RefusedSpans();
      if (signal === "traces") refused.scan(body, true);
      await this.noteRefused(refused);
      throw error;
    }
  }

  private async store(spans: StoredSpan[], signal: Signal): Promise<void> {
    const { writer, prepare } = this.options;
    // Taken out for the time of the write, so that two batches do not both note them.
    const earlier = this.unwritten.count > 0 ? this.unwritten.take(spans) : [];
    const prepared = [...spans, ...earlier].map((span) => prepare(span));
    const began = performance.now();
    try {
      await writer.commit(prepared);
    } catch (error) {
      this.unwritten.addSpans([...earlier, ...spans]);
      if (signal === "traces") this.metrics.refusedSpans += spans.length;
      throw error;
    } finally {
      this.metrics.noteWrite((performance.now() - began) / 1000);
    }
  }
}

function decode(body: Buffer, signal: Signal, encoding: Encoding): Batch {
  try {
    const batch = new Batch();
    batch.add(encoding === "json" ? parseJson(body, signal) : parseProtobuf(body, signal, MAX_REQUEST_VALUES), signal);
    // A pipeline may have put the earlier span in another request, or changed its text.
    for (const span of batch.spans.splice(0)) batch.take(DELTAS in span.attributes ? HAS_DELTAS : span);
    return batch;
  } catch (error) {
    if (!(error instanceof BadOtlp)) throw error;
    const reason = `The body cannot be read as OTLP ${signal}: ${error.message}.`;
    if (error instanceof TooMuchOtlp) throw new RequestError(413, `${reason} Send smaller batches.`);
    throw new RequestError(400, reason);
  }
}

function parseJson(body: Buffer, signal: Signal): JsonObject {
  let request: JsonObject | undefined;
  eachJsonDocument(body.toString(), MAX_REQUEST_VALUES, (document) => {
    if (request || !isObject(document)) throw new BadOtlp("it must be one JSON object");
    request = document;
    // Unknown fields must be ignored, but a 200 for another signal's data would claim that it was stored.
    const misdirected = ["resourceSpans", "resourceLogs", "resourceMetrics"].find((key) => key in document);
    if (misdirected && !holds(document, signal)) throw new BadOtlp(`it holds "${misdirected}"`);
  });
  return request ?? {};
}

/** One transport of the receiver, once it has its port. */
export interface Listener {
  port: number;
  /** Takes no more requests, and resolves when those in progress have been answered. */
  drain(): Promise<void>;
  /** Cuts off whoever is still connected. */
  abort(): void;
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
