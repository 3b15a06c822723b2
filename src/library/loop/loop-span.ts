import { otelApi } from "../../engine/app-tracer.js";
import { currentScope, inScope, parentSpanOf } from "../../engine/scope.js";

/** Filled in as the work goes, and written as `rewind.loop.*` attributes when it ends. */
export type SpanNotes = Record<string, string | number | undefined>;

/** Runs `work` under a span of the current run or, outside any, of the app's own tracer. Such a span is not a step. */
export async function inLoopSpan<T>(name: string, notes: SpanNotes, work: () => Promise<T>): Promise<T> {
  const scope = currentScope();
  if (!scope) return inAppSpan(name, notes, work);
  const { run, tool } = scope;
  const { recorder, redactor } = run;
  const group = recorder?.safely(() => recorder.beginGroup(redactor.text(name), parentSpanOf(scope)));
  if (!group) return work();
  try {
    return await inScope({ ...scope, group: { span: group.span, tool } }, work);
  } finally {
    if (!run.ended) group.end(attributesOf(notes, (text) => redactor.text(text)));
  }
}

function inAppSpan<T>(name: string, notes: SpanNotes, work: () => Promise<T>): Promise<T> {
  const tracer = otelApi().trace.getTracer("rewind-otel");
  return tracer.startActiveSpan(name, (span) => work().finally(() => span.setAttributes(attributesOf(notes)).end()));
}

function attributesOf(notes: SpanNotes, redact = (text: string) => text): SpanNotes {
  const given = Object.entries(notes).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([key, value]) => [`rewind.loop.${key}`, typeof value === "string" ? redact(value) : value]),
  );
}
