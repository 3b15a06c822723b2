import { createRequire } from "node:module";
import type * as Api from "@opentelemetry/api";
import type { StartSpan } from "./track-recorder.js";

const require = createRequire(import.meta.url);

/** Typed by shape, so that a provider of any SDK version fits. */
export interface AppTracerProvider {
  getTracer(name: string): unknown;
}

/** Our copy of the API reaches the app's provider and context through the globals that all copies share. */
export function otelApi(): typeof Api {
  return require("@opentelemetry/api");
}

export function hasAppTracer(): boolean {
  return Reflect.get(globalThis, Symbol.for("opentelemetry.js.api.1"))?.trace !== undefined;
}

/** Starts spans in the app's own pipeline, under its active span. `warn` is told when one will go nowhere. */
export function appTracer(provider: () => AppTracerProvider | undefined, warn: (message: string) => void): StartSpan {
  const { context, trace } = otelApi();
  return (name, options, parent) => {
    const tracer = (provider() ?? trace.getTracerProvider()).getTracer("rewind-otel") as Api.Tracer;
    const span = tracer.startSpan(name, options, parent ? trace.setSpan(context.active(), parent) : context.active());
    if (!span.isRecording())
      warn("a call was not recorded: no tracer provider is registered, or it did not sample the trace.");
    return span;
  };
}
