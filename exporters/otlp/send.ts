import { DiagLogLevel, diag } from "@opentelemetry/api";
import { convertLegacyHttpOptions, createOtlpHttpExportDelegate } from "@opentelemetry/otlp-exporter-base/node-http";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import type { StoredSpan } from "../span.js";
import { batchesOf, type Outgoing, otlpJson, toSdkSpans } from "./batches.js";
import { shownUrl } from "./traces-url.js";

const JSON_ENCODING = {
  ...JsonTraceSerializer,
  serializeRequest: (batch: StoredSpan[]) => Buffer.from(otlpJson(batch)),
  contentType: "application/json",
};
const PROTOBUF_ENCODING = {
  ...ProtobufTraceSerializer,
  serializeRequest: (batch: StoredSpan[]) => ProtobufTraceSerializer.serializeRequest(toSdkSpans(batch)),
  contentType: "application/x-protobuf",
};

/**
 * Sends one batch at a time, and throws at the first that fails. Returns how many spans were sent, how many of those the
 * backend rejected, and its remarks. It takes over the API's diagnostic logger, so it is for the CLI's own process.
 */
export async function sendSpans(outgoing: Outgoing, url: URL) {
  let [spans, rejected] = [0, 0];
  const remarks = new Set<string>();
  // The exporter reports a partial success as a success, and gives the details only to this logger.
  const note = (...parts: unknown[]) => {
    const partial = String(parts[0]).includes("Partial Success") ? JSON.parse(String(parts[1])) : undefined;
    rejected += Number(partial?.rejectedSpans) || 0;
    const remark = partial ? partial.errorMessage : parts.filter((part) => typeof part === "string").join(" ");
    if (remark) remarks.add(String(remark));
  };
  const logger = { error: note, warn: note, info: note, debug: note, verbose: note };
  diag.setLogger(logger, { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true });
  const protocol = process.env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || process.env.OTEL_EXPORTER_OTLP_PROTOCOL;
  let exporter = exporterFor(url, protocol === "http/protobuf" ? PROTOBUF_ENCODING : JSON_ENCODING);
  const send = (batch: StoredSpan[]) =>
    new Promise<{ code: number; error?: Error }>((done) => exporter.export(batch, done));
  try {
    for (const batch of batchesOf(outgoing)) {
      let result = await send(batch);
      // A backend may take only protobuf, as Phoenix does.
      if (!protocol?.startsWith("http/") && reasonOf(result.error).startsWith("415")) {
        await exporter.shutdown();
        exporter = exporterFor(url, PROTOBUF_ENCODING);
        result = await send(batch);
      }
      if (result.code !== 0) throw notSent(url, spans, result.error);
      spans += batch.length;
    }
    return { spans, rejected, remarks: [...remarks] };
  } finally {
    await exporter.shutdown();
    diag.disable();
  }
}

/** The SDK's transport with our serializers. It reads the `OTEL_EXPORTER_OTLP_*` headers, timeout and compression. */
function exporterFor(url: URL, { contentType, ...serializer }: typeof PROTOBUF_ENCODING) {
  const options = convertLegacyHttpOptions({ url: url.href }, "TRACES", "v1/traces", { "Content-Type": contentType });
  const metrics = { name: "span" as const, countItems: (batch: StoredSpan[]) => batch.length };
  return createOtlpHttpExportDelegate(options, serializer, "otlp_http_span_exporter", metrics, undefined);
}

function reasonOf(error: unknown): string {
  return [...new Set([systemCodeOf(error), messageOf(error)])].filter(Boolean).join(" ");
}

function notSent(url: URL, spans: number, cause: unknown): RewindError {
  const progress = spans > 0 ? ` ${spans} spans had been sent, and sending them again is safe.` : "";
  const next = "Check that it is an OTLP/HTTP endpoint, and set OTEL_EXPORTER_OTLP_HEADERS if it needs a key.";
  const message = `Cannot send to ${shownUrl(url)}: ${reasonOf(cause)}.${progress}`;
  return new RewindError("STORE_UNAVAILABLE", message, { next, cause });
}
