import fs from "node:fs";
import { Attr } from "../../exporters/attributes.js";
import { redactSpan } from "../../exporters/redact-span.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import type { StoredSpan } from "../../exporters/span.js";
import { SinkSpanExporter, SinkSpanProcessor, type SpanSink } from "../../exporters/span-processor.js";
import { openStore } from "../../exporters/stores/open-store.js";
import { TraceFilter } from "../../exporters/trace-filter.js";
import { messageOf } from "../base/errors.js";
import { tellUser } from "../base/tell-user.js";
import { isAgentSpan } from "../conventions/gen-ai-attributes.js";
import { withoutDerived } from "../conventions/gen-ai-content.js";
import { real } from "../engine/real-clock.js";
import { isReplayProcess } from "../engine/scope.js";
import { shareRules } from "../runners/nested-rules.js";
import { watchLifetime } from "../runners/preload/lifetime.js";
import { uploadBlocking } from "../runners/spool.js";
import { type RedactOption, rulesOf } from "./run-options.js";

const WARN_EVERY_MS = 60_000;

export interface SinkOptions {
  /** A folder or `s3://bucket/prefix`. Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  redact?: RedactOption;
  /** Told of each span that could not be stored, and each upload that failed. Default: a line on stderr, at most once a minute. */
  onError?(error: unknown): void;
}

/** Keeps the traces that have a GenAI span or one of ours in a store's inbox, redacted. */
export function inboxSink(options: SinkOptions, onError: (error: unknown) => void): SpanSink {
  const store = openStore(options.store);
  const writer = store.inbox.writer(onError);
  // An app seldom shuts its tracer provider down, and what is still in the spool must not stay behind.
  const onEnd = () => {
    const folder = writer.spool();
    if (folder && fs.existsSync(folder)) uploadBlocking(folder, store);
  };
  if (store.isRemote) watchLifetime({ onEnd });

  const redactor = new Redactor(rulesOf(options.redact));
  shareRules(redactor.rules);
  const write = (span: StoredSpan) => {
    // Replay must redact a live request as this span was, and know which keys to stand in for.
    const facts = JSON.stringify({ rules: redactor.rules, secretEnv: redactor.refreshEnv() });
    const redacted = redactSpan(withoutDerived(span), redactor);
    writer.write({ ...redacted, resource: { ...redacted.resource, [Attr.facts]: facts } });
  };
  const filter = new TraceFilter({ write }, isAgentSpan);
  // The spans of a replayed app describe calls that never happened.
  return { write: (span) => void (isReplayProcess() || filter.write(span)), flush: () => writer.flush() };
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
