import { SinkSpanExporter } from "../../exporters/file-exporter.js";
import { SinkSpanProcessor } from "../../exporters/span-processor.js";
import { errorReporter, inboxSink, type SinkOptions } from "./inbox-sink.js";

/**
 * Add it to the app's tracer provider, on SDK 2.x or 3.x, and its GenAI spans become sessions. Each span is written as
 * it ends, so none is dropped under load or lost at exit.
 */
export class RewindSpanProcessor extends SinkSpanProcessor {
  constructor(options: SinkOptions = {}) {
    const onError = errorReporter(options.onError);
    super(inboxSink(options, onError), onError);
  }
}

/** The same as a `SpanExporter`. Prefer the processor: a batching processor in front of this can still drop spans. */
export class RewindFileExporter extends SinkSpanExporter {
  constructor(options: SinkOptions = {}) {
    const onError = errorReporter(options.onError);
    super(inboxSink(options, onError), onError);
  }
}
