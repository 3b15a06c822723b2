import type { Outcome } from "../../session/step.js";
import type { OpenCall } from "../open-call.js";
import { inScope, type Scope } from "../scope.js";
import { playValue } from "./play-value.js";
import { type Invocation, ValueLog } from "./value-log.js";

export type { Invocation };

/** One call of a tool or another function with effects. When it is served, `body` does not run. */
export function invoke(invocation: Invocation, scope: Scope, body: () => unknown): unknown {
  const log = new ValueLog(invocation, scope.run);
  const call = scope.run.begin(() => log.call(), scope);
  if (invocation.arrived) call.noteEvent();
  call.partial = () => log.result("unfinished");
  return new FunctionCall(call, log, { ...scope, tool: call }).start(invocation, body);
}

class FunctionCall {
  constructor(
    private readonly call: OpenCall,
    private readonly log: ValueLog,
    private readonly inside: Scope,
  ) {}

  start({ serializers }: Invocation, body: () => unknown): unknown {
    const { answer } = this.call;
    let result: unknown;
    try {
      if (answer.from === "live") result = inScope(this.inside, body);
      else if (answer.from === "recording") result = playValue(answer.step, this.call, serializers);
      else result = this.call.hold(answer.drift);
    } catch (error) {
      this.fail(error);
    }
    if (!isThenable(result)) return this.settle(result, "iterable");
    this.log.returns = "promise";
    return this.call.inTurn(Promise.resolve(result)).then(
      (value) => this.settle(value, "promised-iterable"),
      (error) => this.fail(error),
    );
  }

  private settle(value: unknown, ifIterable: "iterable" | "promised-iterable"): unknown {
    if (isPlainAsyncIterable(value)) {
      this.log.returns = ifIterable;
      return this.iterate(value[Symbol.asyncIterator]());
    }
    this.log.add(value);
    this.end("complete");
    return value;
  }

  /** A generator's body runs in the context of whoever calls `next`, so each step is put back inside the tool. */
  private async *iterate(iterator: AsyncIterator<unknown>): AsyncGenerator<unknown> {
    try {
      for (;;) {
        const pending = inScope(this.inside, async () => iterator.next());
        const { done, value } = await this.call.inTurn(pending).catch((error) => this.fail(error));
        if (done) return this.end("complete");
        this.log.add(value);
        yield value;
      }
    } finally {
      if (!this.call.ended) {
        this.end("cancelled");
        await inScope(this.inside, () => iterator.return?.());
      }
    }
  }

  private fail(error: unknown): never {
    this.end("error", error);
    throw error;
  }

  private end(outcome: Outcome, error?: unknown): void {
    this.call.end(() => this.log.result(outcome, error));
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** A stream is iterable too, but the agent may want its other methods: it is passed on as it is, and reported as lost. */
function isPlainAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  if (typeof value !== "object" || value === null || !(Symbol.asyncIterator in value)) return false;
  return "next" in value || (Object.getPrototypeOf(value) === Object.prototype && Object.keys(value).length === 0);
}
