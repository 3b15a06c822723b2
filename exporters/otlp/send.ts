import { DiagLogLevel, diag } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import type { StoredSpan } from "../span.js";
import { batchesOf, type Outgoing, toSdkSpans } from "./batches.js";
import { shownUrl } from "./traces-url.js";

export interface Delivery {
  /** How many spans were sent, and how many of those the backend said that it rejected. */
  spans: number;
  rejected: number;
  /** What the backend or the exporter had to say. */
  remarks: string[];
}

/**
 * Sends one batch at a time, and throws at the first that fails. The exporter reads the `OTEL_EXPORTER_OTLP_*` headers,
 * timeout, compression and certificates. It takes over the API's diagnostic logger, so it is for the CLI's own process.
 */
export async function sendSpans(outgoing: Outgoing, url: URL): Promise<Delivery> {
  const delivery: Delivery = { spans: 0, rejected: 0, remarks: [] };
  // The exporter reports a partial success as a success, and gives the details only to this logger.
  const note = (message: string, detail?: unknown) => noteWarning(delivery, message, detail);
  const ignore = () => {};
  const logger = { error: note, warn: note, info: ignore, debug: ignore, verbose: ignore };
  diag.setLogger(logger, { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true });
  const protocol = process.env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || process.env.OTEL_EXPORTER_OTLP_PROTOCOL;
  const exporter = new (protocol === "http/protobuf" ? ProtobufExporter : JsonExporter)({ url: url.href });
  try {
    for (const batch of batchesOf(outgoing)) {
      await send(exporter, batch).catch((cause) => Promise.reject(notSent(url, delivery, cause)));
      delivery.spans += batch.length;
    }
    return delivery;
  } finally {
    await exporter.shutdown();
    diag.disable();
  }
}

function send(exporter: Pick<JsonExporter, "export">, batch: StoredSpan[]): Promise<void> {
  return new Promise((resolve, reject) => {
    exporter.export(toSdkSpans(batch), ({ code, error }) => (code === 0 ? resolve() : reject(error)));
  });
}

function noteWarning(delivery: Delivery, message: string, detail: unknown): void {
  const partial = message.includes("Partial Success") ? JSON.parse(String(detail)) : undefined;
  delivery.rejected += Number(partial?.rejectedSpans) || 0;
  const remark = partial
    ? partial.errorMessage
    : [message, detail].filter((part) => typeof part === "string").join(" ");
  if (remark && !delivery.remarks.includes(remark)) delivery.remarks.push(String(remark));
}

function notSent(url: URL, { spans }: Delivery, cause: unknown): RewindError {
  const why = [...new Set([systemCodeOf(cause), messageOf(cause)])].filter(Boolean).join(" ");
  const progress = spans > 0 ? ` ${spans} spans had been sent, and sending them again is safe.` : "";
  return new RewindError("STORE_UNAVAILABLE", `Cannot send to ${shownUrl(url)}: ${why}.${progress}`, {
    next: why.startsWith("415")
      ? "If it takes only protobuf, set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."
      : "Check that it is an OTLP/HTTP endpoint, and set OTEL_EXPORTER_OTLP_HEADERS if it needs a key.",
    cause,
  });
}
