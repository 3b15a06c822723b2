import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOnSampler, BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { SinkSpanProcessor, type SpanSink } from "../../exporters/span-processor.js";
import { outsideRuns } from "./scope.js";
import type { StartSpan } from "./track-recorder.js";

/**
 * A tracer of our own that writes to `sink`. It samples everything and has no limits, whatever the `OTEL_*` variables
 * say, and it is never registered globally, so the app's own tracing does not notice it.
 */
export function privateTracer(sink: SpanSink, onError: (error: unknown) => void): StartSpan {
  const unlimited = { attributeValueLengthLimit: Infinity, attributeCountLimit: Infinity };
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": process.env.OTEL_SERVICE_NAME || "unknown_service:node" }),
    sampler: new AlwaysOnSampler(),
    generalLimits: unlimited,
    spanLimits: unlimited,
    spanProcessors: [new SinkSpanProcessor(sink, onError)],
  });
  const tracer = provider.getTracer("rewind-otel");
  return (name, options, parent) => {
    const context = parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
    // The SDK draws 18 times for a span, and inside a run each draw takes a stack trace to learn whose it is.
    return outsideRuns(() => tracer.startSpan(name, options, context));
  };
}
