import { messageOf } from "../src/base/errors.js";
import { fromSdkSpan, type SdkSpan } from "./sdk-span.js";
import type { StoredSpan } from "./span.js";

/** Takes finished spans, synchronously. A `SegmentWriter` is one. */
export interface SpanSink {
  /** `isRoot` says that no span of this process is above it. */
  write(span: StoredSpan, isRoot?: boolean): void;
  /** For a sink that has yet to send on what it took. */
  flush?(): Promise<void>;
  close?(): void;
}

/** What the SDK's processors and exporters have in common. A failure goes to `onError`, never into the app. */
class SinkAdapter {
  constructor(
    protected readonly sink: SpanSink,
    protected readonly onError: (error: unknown) => void,
  ) {}

  async forceFlush(): Promise<void> {
    await this.sink.flush?.().catch(this.onError);
  }

  shutdown(): Promise<void> {
    this.sink.close?.();
    return this.forceFlush();
  }
}

/** Hands each span to a sink as it ends. There is no queue, so nothing is dropped under load or lost at exit. */
export class SinkSpanProcessor extends SinkAdapter {
  onStart(): void {}

  onEnd(span: SdkSpan): void {
    try {
      this.sink.write(fromSdkSpan(span), !span.parentSpanContext || span.parentSpanContext.isRemote === true);
    } catch (error) {
      this.onError(error);
    }
  }
}

/** The SDK's `ExportResult`: code 0 is success, 1 failure. */
type ExportResult = { code: 0 | 1; error?: Error };

/** The same sink behind the SDK's `SpanExporter` interface. One bad span does not cost the rest of its batch. */
export class SinkSpanExporter extends SinkAdapter {
  export(spans: readonly SdkSpan[], done: (result: ExportResult) => void): void {
    let result: ExportResult = { code: 0 };
    const processor = new SinkSpanProcessor(this.sink, (error) => {
      result = { code: 1, error: new Error(messageOf(error), { cause: error }) };
      this.onError(error);
    });
    for (const span of spans) processor.onEnd(span);
    done(result);
  }
}
