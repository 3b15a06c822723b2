/** What the private tracer needs of OpenTelemetry. The build inlines it, since loading its 140 files is slow. */
export { ROOT_CONTEXT, trace } from "@opentelemetry/api";
export { resourceFromAttributes } from "@opentelemetry/resources";
export { AlwaysOnSampler, BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
