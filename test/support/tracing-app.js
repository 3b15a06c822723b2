/** The start of an app that has OpenTelemetry, with `tracer` and `inSpan(name, work)` in scope. */
export function tracedApp({ processors = "new RewindSpanProcessor()", instrumented = true, provider = "" } = {}) {
  return `import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { RewindFileExporter, RewindInstrumentation, RewindSpanProcessor, wrapTool } from "rewind-otel";
const memory = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [${processors}], ${provider} }).register();
${instrumented ? "new RewindInstrumentation().enable();" : ""}
const tracer = trace.getTracer("app");
const inSpan = (name, work) => tracer.startActiveSpan(name, (span) => work(span).finally(() => span.end()));
`;
}
