import { gunzipSync } from "node:zlib";
import { decodeZstd } from "../exporters/content-encoding.js";
import { DELTAS, withoutDeltas } from "../exporters/otlp/exported-deltas.js";
import { messageOf, RewindError, systemCodeOf } from "../src/base/errors.js";
import { asObject, asObjects, type JsonObject } from "../src/base/json.js";
import { Batch, holds } from "./decode/batch.js";
import { BadOtlp, TooMuchOtlp } from "./decode/fields.js";
import { eachJsonDocument } from "./decode/json.js";
import { parseProtobuf, signalOf } from "./decode/protobuf.js";
import { addRecords, FORMAT_NAMES } from "./formats/list.js";
import { withoutTranslation } from "./formats/phoenix.js";

/** After decompression. A file is read whole. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
const MAX_VALUES = 20_000_000;
const METRICS = "a batch of metrics was skipped";
const SIGNALS = ["traces", "logs"] as const;
const ZSTD = "28b52ffd";
const TOO_MUCH = ["LIMIT_EXCEEDED", "Split it into smaller files."] as const;
const KNOWN = `OTLP traces or logs (JSON or protobuf), or one of these as JSON or JSON Lines: ${FORMAT_NAMES.join(", ")}`;
const UNREADABLE = ["BAD_INPUT", `Give ${KNOWN}. A file may be compressed with gzip or zstd.`] as const;

/**
 * Reads OTLP traces and logs in any of their saved forms, and converts other tools' trace files, all told apart by content.
 * `name` is only for messages. `rejected` counts the spans, log records and batches of metrics that were left out.
 */
export function readOtlpFile(bytes: Buffer, name: string) {
  const batch = new Batch();
  try {
    addContent(batch, decompressed(bytes, MAX_FILE_BYTES));
    if (batch.spans.some(({ attributes }) => DELTAS in attributes))
      for (const span of withoutDeltas(batch.spans.splice(0))) batch.take(span);
    const { spans, rejected, reasons } = batch;
    const onlyMetrics = spans.length === 0 && rejected > 0 && reasons.every((reason) => reason.startsWith(METRICS));
    if (onlyMetrics) throw new BadOtlp("it holds metrics, not traces or logs");
    return { spans: spans.map(withoutTranslation), rejected, reasons };
  } catch (error) {
    if (!(error instanceof BadOtlp)) throw error;
    const message = `Cannot read ${name}${error.line ? `, line ${error.line}` : ""}: ${error.message}.`;
    const [code, next] = error instanceof TooMuchOtlp ? TOO_MUCH : UNREADABLE;
    throw new RewindError(code, message, { next });
  }
}

/** `room` is how many bytes the result may have. */
function decompressed(bytes: Buffer, room: number): Buffer {
  const tooLarge = new TooMuchOtlp(`it holds more than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  if (bytes.length > room) throw tooLarge;
  const isGzip = startsWith(bytes, "1f8b");
  if (!isGzip && !startsWith(bytes, ZSTD)) return bytes;
  try {
    return isGzip ? gunzipSync(bytes, { maxOutputLength: room }) : decodeZstd(bytes, room, true);
  } catch (error) {
    if (systemCodeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge;
    throw new BadOtlp(`its ${isGzip ? "gzip" : "zstd"} data is damaged (${messageOf(error)})`);
  }
}

function addContent(batch: Batch, bytes: Buffer): void {
  // Windows PowerShell redirects output as UTF-16.
  if (startsWith(bytes, "fffe")) addJson(batch, new TextDecoder("utf-16le").decode(bytes));
  else if (isText(bytes) || startsWith(bytes, "0a")) addMessage(batch, bytes);
  else addFrames(batch, bytes);
}

function addMessage(batch: Batch, bytes: Buffer): void {
  if (isText(bytes)) addJson(batch, new TextDecoder().decode(bytes));
  else addProtobuf(batch, bytes);
}

/** A request begins with a line feed, and its length may be that of `{`. But its tags are control characters. */
function isText(bytes: Buffer): boolean {
  return bytes.subarray(0, 512).every((byte) => byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d);
}

function addJson(batch: Batch, text: string): void {
  if (text.trim() === "") throw new BadOtlp("it is empty");
  eachJsonDocument(text, MAX_VALUES, (document, asWritten) => {
    const requests = [document].flat().map(requestIn);
    if (!requests.some(isOtlp)) addRecords(batch, asWritten());
    else for (const request of requests) addRequest(batch, request);
  });
}

/** The query APIs of Tempo and Jaeger wrap a request in one more object, and that of Phoenix lists bare spans. */
function requestIn(value: unknown): JsonObject {
  const { trace, result, data } = asObject(value);
  if (asObjects(data).some((span) => "startTimeUnixNano" in span))
    return { resourceSpans: [{ scopeSpans: [{ spans: data }] }] };
  return [trace, result].map(asObject).find(isOtlp) ?? asObject(value);
}

function isOtlp(request: JsonObject): boolean {
  return "resourceMetrics" in request || SIGNALS.some((signal) => holds(request, signal));
}

function addRequest(batch: Batch, request: JsonObject): void {
  if (!isOtlp(request) && Object.keys(request).length > 0)
    throw new BadOtlp("it mixes OTLP with other JSON in one list");
  for (const signal of SIGNALS) batch.add(request, signal);
  if ("resourceMetrics" in request) batch.reject(METRICS);
}

function addProtobuf(batch: Batch, bytes: Buffer): void {
  const signal = signalOf(bytes, MAX_VALUES);
  if (signal === "metrics") batch.reject(METRICS);
  else if (signal) batch.add(parseProtobuf(bytes, signal, MAX_VALUES), signal);
}

/** The Collector's file exporter puts a 32-bit big-endian length before each request that is protobuf or compressed. */
function addFrames(batch: Batch, bytes: Buffer): void {
  let room = MAX_FILE_BYTES;
  for (let at = 0; at < bytes.length; ) {
    const end = at + 4 + (at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0);
    const frame = bytes.subarray(at + 4, end);
    const isRequest = startsWith(frame, "0a") || startsWith(frame, ZSTD);
    if (at === 0 && !isRequest) throw new BadOtlp("it is neither JSON nor OTLP protobuf");
    if (end > bytes.length) throw new BadOtlp(`the request at byte ${at} is cut short`);
    const request = decompressed(frame, room);
    if (request.length > 0) addMessage(batch, request);
    room -= request.length;
    at = end;
  }
}

function startsWith(bytes: Buffer, hex: string): boolean {
  return bytes.toString("hex", 0, hex.length / 2) === hex;
}
