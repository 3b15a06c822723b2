import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { readSessionFiles } from "../../dist/exporters/format/session-reader.js";
import { createSegment, readSessionFolder } from "../../dist/exporters/stores/session-folder.js";
import { tempDir } from "../support/cli.js";

export function tracing(processor, config) {
  const provider = new NodeTracerProvider({ spanProcessors: [processor], ...config });
  return { provider, tracer: provider.getTracer("app", "1.2.3") };
}

/** A segment on disk, and a way to read what has reached it. */
export function diskSink() {
  const folder = tempDir();
  const sink = createSegment(folder, "a.jsonl", { session: "s", role: "open" });
  return { folder, sink, stored: () => readSessionFiles(readSessionFolder(folder)) };
}

export function rethrow(error) {
  throw error;
}
