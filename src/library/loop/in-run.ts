/** How a loop appears in a recorded run: as spans that group its calls, and as a step for each timeout. */
import { type Span, trace } from "@opentelemetry/api";
import { real } from "../../engine/real-clock.js";
import { currentScope, inScope, parentSpanOf } from "../../engine/scope.js";

type Attributes = Record<string, string | number | undefined>;

/**
 * Runs `work` under a span of the current run or, outside any run, of the app's own tracer. The span is not a step.
 * The attributes that `work` fills in are written as `rewind.loop.*` when it ends.
 */
export async function inLoopSpan<T>(name: string, work: (attributes: Attributes) => Promise<T>): Promise<T> {
  const attributes: Attributes = {};
  const start = () => work(attributes);
  const scope = currentScope();
  if (!scope) {
    const underSpan = (span: Span) => start().finally(() => span.setAttributes(prefixed(attributes)).end());
    return trace.getTracer("rewind-otel").startActiveSpan(name, underSpan);
  }
  const { run, tool } = scope;
  const { recorder, redactor } = run;
  const group = recorder?.isClosed
    ? undefined
    : recorder?.safely(() => recorder.beginGroup(redactor.text(name), parentSpanOf(scope)));
  if (!group) return start();
  return inScope({ ...scope, group: { span: group.span, tool } }, start).finally(() => {
    if (!run.ended) group.end(prefixed(attributes, (text) => redactor.text(text)));
  });
}

function prefixed(attributes: Attributes, redact = (text: string) => text): Attributes {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([key, value]) => [`rewind.loop.${key}`, typeof value === "string" ? redact(value) : value]),
  );
}

const loopCounts = new WeakMap<object, number>();

/** Numbers a run's loops. They are counted separately within each tool, since replay does not enter a tool that it serves. */
export function nextLoopNumber(): number {
  const scope = currentScope();
  const owner = scope?.tool ?? scope?.run;
  if (!owner) return 0;
  const number = loopCounts.get(owner) ?? 0;
  loopCounts.set(owner, number + 1);
  return number;
}

/**
 * A timer whose firing is a `note` step of the run. Replay answers at once, so a plain timer would let an attempt that
 * had timed out finish, and perhaps win. Returns the function that cancels it.
 */
export function startDeadline(name: string, delayMs: number, onExpiry: () => void): () => void {
  const scope = currentScope();
  const callback = () => {
    try {
      scope?.run.invoke({ kind: "note", name, input: null, arrived: true }, scope, () => name);
    } catch (error) {
      // The run keeps its drift error, and reports it at the end.
      if (error !== scope?.run.drift) throw error;
    }
    onExpiry();
  };

  const player = scope?.run.player;
  const recorded = player?.unused.find((step) => step.kind === "note" && step.name === name);
  const inOrder = recorded && player?.order.timer(String(recorded.seq), { callback, delayMs, repeats: false });
  if (inOrder) return () => inOrder.close();

  const timer = real.setTimeout(callback, delayMs);
  // A stuck replay is detected by its event loop being empty, so this timer must not keep it alive.
  if (player && !scope?.run.fork) timer.unref();
  return () => real.clearTimeout(timer);
}
