import { context, trace } from "@opentelemetry/api";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { dropOldestPast } from "../base/groups.js";
import { warnOnce } from "../base/tell-user.js";
import { type AppTracerProvider, appTracer } from "../engine/app-tracer.js";
import type { Run } from "../engine/run.js";
import { type Scope, setInstrumentationScope } from "../engine/scope.js";
import type { StartSpan } from "../engine/track-recorder.js";
import { APIS } from "../providers/registry.js";
import { shareRules } from "../runners/nested-rules.js";
import { openRun } from "../runners/open-run.js";
import { errorReporter } from "./inbox-sink.js";
import { type RedactOption, rulesOf } from "./run-options.js";

const MAX_TRACES = 1000;
/** Exporters set this around their own uploads. */
const SUPPRESSED = Symbol.for("OpenTelemetry SDK Context Key SUPPRESS_TRACING");

export interface InstrumentationOptions {
  redact?: RedactOption;
  /** Also set `gen_ai.input.messages` and its siblings, for other backends' viewers. Default: true. */
  messages?: boolean;
  /** Default: the global one. */
  tracerProvider?: AppTracerProvider;
  /** Told when a call could not be recorded. Default: a line on stderr, at most once a minute. */
  onError?(error: unknown): void;
}

/**
 * Sends exact spans for model calls, HTTP calls and `wrapTool` calls through the app's own provider and exporters,
 * under its active span, and already redacted. Enable it before making SDK clients: they keep the `fetch` they first see.
 */
export class RewindInstrumentation {
  readonly instrumentationName = "rewind-otel";
  readonly instrumentationVersion = "1";
  private readonly redactor: Redactor;
  private readonly onError: (error: unknown) => void;
  /** One for each recent trace, so that a gap in a trace's numbering shows a lost span. */
  private readonly runs = new Map<string, Run>();
  private provider: AppTracerProvider | undefined;
  private enabled = false;

  constructor(private readonly options: InstrumentationOptions = {}) {
    this.redactor = new Redactor(rulesOf(options.redact));
    this.onError = errorReporter(options.onError);
    this.provider = options.tracerProvider;
  }

  enable(): void {
    const startSpan = appTracer(() => this.provider, warnOnce);
    this.enabled = true;
    shareRules(this.redactor.rules);
    setInstrumentationScope(() => this.#scope(startSpan));
  }

  disable(): void {
    if (this.enabled) setInstrumentationScope(undefined);
    this.enabled = false;
    this.runs.clear();
  }

  // The rest of OpenTelemetry's `Instrumentation`, so that `registerInstrumentations` and `NodeSDK` take it.
  setTracerProvider(provider: AppTracerProvider): void {
    this.provider = this.options.tracerProvider ?? provider;
  }

  setMeterProvider(): void {}

  setConfig(): void {}

  getConfig(): { enabled: boolean } {
    return { enabled: this.enabled };
  }

  #scope(startSpan: StartSpan): Scope | undefined {
    if (context.active().getValue(SUPPRESSED)) return undefined;
    const traceId = trace.getActiveSpan()?.spanContext().traceId;
    const run = this.runs.get(traceId ?? "") ?? this.#newRun(startSpan);
    if (traceId === undefined) return { run };
    this.runs.delete(traceId);
    this.runs.set(traceId, run);
    dropOldestPast(MAX_TRACES, this.runs);
    return { run };
  }

  #newRun(startSpan: StartSpan): Run {
    const { redactor, onError } = this;
    const content = this.options.messages ?? true;
    const plan = { mode: { kind: "trace", content, startSpan, onError } as const, rules: redactor.rules };
    return openRun(plan, undefined, { apis: APIS, redactor, outsideRun: true, warn: warnOnce }).run;
  }
}
