import fs from "node:fs";
import { Attr } from "../../exporters/attributes.js";
import { isLostMarker } from "../../exporters/lost-spans.js";
import { redactSpan } from "../../exporters/redact-span.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import type { SdkSpan } from "../../exporters/sdk-span.js";
import type { StoredSpan } from "../../exporters/span.js";
import { SinkSpanExporter, SinkSpanProcessor, type SpanSink } from "../../exporters/span-processor.js";
import { openStore } from "../../exporters/stores/open-store.js";
import { TraceFilter } from "../../exporters/trace-filter.js";
import { messageOf } from "../base/errors.js";
import { tellUser } from "../base/tell-user.js";
import { isAgentSpan } from "../conventions/gen-ai-attributes.js";
import { withoutDerived } from "../conventions/gen-ai-content.js";
import { real } from "../engine/real-clock.js";
import { currentScope, isReplayProcess } from "../engine/scope.js";
import { shareRules } from "../runners/nested-rules.js";
import { watchLifetime } from "../runners/preload/lifetime.js";
import { uploadBlocking } from "../runners/spool.js";
import { checkKeep, KeepFilter, type KeepOption } from "./keep.js";
import { type RedactOption, rulesOf } from "./run-options.js";

const WARN_EVERY_MS = 60_000;

const processors = new Set<(span: StoredSpan) => void>();

export interface SinkOptions {
  /** A folder or `s3://bucket/prefix`. Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  redact?: RedactOption;
  /** Store only a share of the conversations. Default: all. */
  keep?: KeepOption;
  /** Told of each span that could not be stored, and each upload that failed. Default: a line on stderr, at most once a minute. */
  onError?(error: unknown): void;
}

/** Keeps the traces that have a GenAI span or one of ours in a store's inbox, redacted. */
export function inboxSink(options: SinkOptions, onError: (error: unknown) => void): SpanSink {
  checkKeep(options.keep);
  const store = openStore(options.store);
  const writer = store.inbox.writer(onError);
  // An app seldom shuts its tracer provider down, and what is still in the spool must not stay behind.
  const onEnd = () => {
    sampler?.release();
    const folder = writer.spool();
    if (folder && fs.existsSync(folder)) uploadBlocking(folder, store);
  };
  if (store.isRemote || options.keep) watchLifetime({ onEnd });

  const redactor = new Redactor(rulesOf(options.redact));
  shareRules(redactor.rules);
  const write = (span: StoredSpan) => {
    // Replay must redact a live request as this span was, and know which keys to stand in for.
    const facts = JSON.stringify({ rules: redactor.rules, secretEnv: redactor.refreshEnv() });
    const redacted = redactSpan(withoutDerived(span), redactor);
    writer.write({ ...redacted, resource: { ...redacted.resource, [Attr.facts]: facts } });
  };
  const filter = new TraceFilter(
    { write },
    (span) => isAgentSpan(span) || (isLostMarker(span) && Attr.session in span.attributes),
  );
  const sampler = (options.keep?.rate ?? 1) < 1 ? new KeepFilter(filter, options.keep ?? {}) : undefined;
  return {
    // The spans of a replayed app describe calls that never happened.
    write: (span, isRoot) => void (isReplayProcess() || (sampler ?? filter).write(span, isRoot)),
    flush: () => writer.flush(),
  };
}

/** Gives a span to each `RewindSpanProcessor` and `RewindFileExporter` of this process. False if there is none. */
export function writeToProcessors(span: StoredSpan): boolean {
  for (const write of processors) write(span);
  return processors.size > 0;
}

function appSink(options: SinkOptions): [SpanSink, (error: unknown) => void] {
  const onError = errorReporter(options.onError);
  const sink = inboxSink(options, onError);
  const write = (span: StoredSpan) => {
    try {
      sink.write(span);
    } catch (error) {
      onError(error);
    }
  };
  processors.add(write);
  return [{ ...sink, close: () => processors.delete(write) }, onError];
}

/** Never throws, even if the user's own handler does. */
export function errorReporter(onError?: (error: unknown) => void): (error: unknown) => void {
  let lost = 0;
  let lastWarning = -Infinity;
  const warn = (error: unknown) => {
    lost++;
    if (real.now() - lastWarning < WARN_EVERY_MS) return;
    lastWarning = real.now();
    tellUser(`warning: recording failed, so sessions will be incomplete (${lost} so far): ${messageOf(error)}`);
  };
  return (error) => {
    try {
      (onError ?? warn)(error);
    } catch {
      warn(error);
    }
  };
}

/**
 * Add it to the app's tracer provider, on SDK 2.x or 3.x, and its GenAI spans become sessions. Each span is written as
 * it ends, so none is dropped under load or lost at exit.
 */
export class RewindSpanProcessor extends SinkSpanProcessor {
  /** Another instrumentation's reports of calls that began in the context of a turn that had ended. */
  readonly #late = new WeakSet<object>();

  constructor(options: SinkOptions = {}) {
    super(...appSink(options));
  }

  override onStart(span?: object): void {
    const scope = currentScope();
    if (span && (scope?.turn ?? scope?.run.recorder)?.isClosed) this.#late.add(span);
  }

  override onEnd(span: SdkSpan): void {
    const isLate = this.#late.has(span) && span.instrumentationScope.name !== "rewind-otel" && span.parentSpanContext;
    if (!isLate) super.onEnd(span);
  }
}

/** The same as a `SpanExporter`. Prefer the processor: a batching processor in front of this can still drop spans. */
export class RewindFileExporter extends SinkSpanExporter {
  constructor(options: SinkOptions = {}) {
    super(...appSink(options));
  }
}
