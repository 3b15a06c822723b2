/** Spans in the app's own tracing. Our copy of the API reaches it through the globals that all copies share. */
import { context, type Tracer, trace } from "@opentelemetry/api";
import type { StartSpan } from "./track-recorder.js";

/** Typed by shape, so that a provider of any SDK version fits. */
export interface AppTracerProvider {
  getTracer(name: string): unknown;
}

export function hasAppTracer(): boolean {
  return Reflect.get(globalThis, Symbol.for("opentelemetry.js.api.1"))?.trace !== undefined;
}

/** Starts spans in the app's own pipeline, under its active span. `warn` is told when one will go nowhere. */
export function appTracer(provider: () => AppTracerProvider | undefined, warn: (message: string) => void): StartSpan {
  return (name, options, parent) => {
    const tracer = (provider() ?? trace.getTracerProvider()).getTracer("rewind-otel") as Tracer;
    const span = tracer.startSpan(name, options, parent ? trace.setSpan(context.active(), parent) : context.active());
    if (!span.isRecording())
      warn("a call was not recorded: no tracer provider is registered, or it did not sample the trace.");
    return span;
  };
}
