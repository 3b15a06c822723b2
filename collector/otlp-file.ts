import { gunzipSync } from "node:zlib";
import { messageOf, RewindError, systemCodeOf } from "../src/base/errors.js";
import { isObject } from "../src/base/json.js";
import { Batch, holds } from "./decode/batch.js";
import { BadOtlp, TooMuchOtlp } from "./decode/fields.js";
import { eachJsonDocument } from "./decode/json.js";
import { parseProtobuf, signalOf } from "./decode/protobuf.js";

/** After decompression. A file is read whole. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;
const MAX_VALUES = 20_000_000;
const METRICS = "a batch of metrics was skipped";
const ZSTD = "it is compressed with zstd, and only gzip is supported";
const TOO_MUCH = ["LIMIT_EXCEEDED", "Split it into smaller files."] as const;
const UNREADABLE = ["BAD_INPUT", "Give OTLP traces or logs, as JSON, JSON Lines or protobuf, gzipped or not."] as const;

/**
 * Reads OTLP traces and logs in any of their saved forms, told apart by content. `name` is only for messages. `rejected`
 * counts the spans, log records and batches of metrics that were left out.
 */
export function readOtlpFile(bytes: Buffer, name: string) {
  const batch = new Batch();
  try {
    addContent(batch, decompressed(bytes));
    const { spans, rejected, reasons } = batch;
    const onlyMetrics = spans.length === 0 && rejected > 0 && reasons.every((reason) => reason.startsWith(METRICS));
    if (onlyMetrics) throw new BadOtlp("it holds metrics, not traces or logs");
    return { spans, rejected, reasons };
  } catch (error) {
    if (!(error instanceof BadOtlp)) throw error;
    const message = `Cannot read ${name}${error.line ? `, line ${error.line}` : ""}: ${error.message}.`;
    const [code, next] = error instanceof TooMuchOtlp ? TOO_MUCH : UNREADABLE;
    throw new RewindError(code, message, { next });
  }
}

function decompressed(bytes: Buffer): Buffer {
  const tooLarge = new TooMuchOtlp(`it holds more than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge;
  if (!startsWith(bytes, "1f8b")) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES });
  } catch (error) {
    if (systemCodeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge;
    throw new BadOtlp(`its gzip data is damaged (${messageOf(error)})`);
  }
}

function addContent(batch: Batch, bytes: Buffer): void {
  if (startsWith(bytes, "28b52ffd")) throw new BadOtlp(ZSTD);
  // Windows PowerShell redirects output as UTF-16.
  if (startsWith(bytes, "fffe")) addJson(batch, new TextDecoder("utf-16le").decode(bytes));
  else if (isText(bytes)) addJson(batch, new TextDecoder().decode(bytes));
  else if (startsWith(bytes, "0a")) addProtobuf(batch, bytes);
  else addFrames(batch, bytes);
}

/** A request begins with a line feed, and its length may be that of `{`. But its tags are control characters. */
function isText(bytes: Buffer): boolean {
  return bytes.subarray(0, 512).every((byte) => byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d);
}

function addJson(batch: Batch, text: string): void {
  if (text.trim() === "") throw new BadOtlp("it is empty");
  eachJsonDocument(text, MAX_VALUES, (document) => {
    for (const request of [document].flat()) addRequest(batch, request);
  });
}

function addRequest(batch: Batch, value: unknown): void {
  // The query APIs of Tempo and Jaeger wrap a request in one more object.
  const request = isObject(value) ? ([value.trace, value.result].find(isObject) ?? value) : undefined;
  if (!request) throw new BadOtlp("an export request must be a JSON object");
  const signals = (["traces", "logs"] as const).filter((signal) => holds(request, signal));
  for (const signal of signals) batch.add(request, signal);
  if ("resourceMetrics" in request) batch.reject(METRICS);
  else if (signals.length === 0 && Object.keys(request).length > 0) {
    throw new BadOtlp('it is JSON, but not OTLP: it has no "resourceSpans", "resourceLogs" or "batches"');
  }
}

function addProtobuf(batch: Batch, bytes: Buffer): void {
  const signal = signalOf(bytes, MAX_VALUES);
  if (signal === "metrics") batch.reject(METRICS);
  else if (signal) batch.add(parseProtobuf(bytes, signal, MAX_VALUES), signal);
}

/** The Collector's file exporter puts a 32-bit big-endian length before each protobuf request. */
function addFrames(batch: Batch, bytes: Buffer): void {
  for (let at = 0; at < bytes.length; ) {
    const end = at + 4 + (at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0);
    const frame = bytes.subarray(at + 4, end);
    if (startsWith(frame, "28b52ffd")) throw new BadOtlp(ZSTD);
    if (at === 0 && !startsWith(frame, "0a")) throw new BadOtlp("it is neither JSON nor OTLP protobuf");
    if (end > bytes.length) throw new BadOtlp(`the request at byte ${at} is cut short`);
    addProtobuf(batch, frame);
    at = end;
  }
}

function startsWith(bytes: Buffer, hex: string): boolean {
  return bytes.toString("hex", 0, hex.length / 2) === hex;
}
