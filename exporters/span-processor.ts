import { fromSdkSpan, type SdkSpan } from "./sdk-span.js";
import type { StoredSpan } from "./span.js";

/** Takes finished spans, synchronously. A `SegmentWriter` is one. */
export interface SpanSink {
  write(span: StoredSpan): void;
  /** For a sink that has yet to send on what it took. */
  flush?(): Promise<void>;
}

/**
 * Hands each span to a sink as it ends. There is no queue, so nothing is dropped under load or lost at exit. A failure
 * goes to `onError`, never into the app.
 */
export class SinkSpanProcessor {
  constructor(
    private readonly sink: SpanSink,
    private readonly onError: (error: unknown) => void,
  ) {}

  onStart(): void {}

  onEnd(span: SdkSpan): void {
    try {
      this.sink.write(fromSdkSpan(span));
    } catch (error) {
      this.onError(error);
    }
  }

  async forceFlush(): Promise<void> {
    await this.sink.flush?.().catch(this.onError);
  }

  shutdown(): Promise<void> {
    return this.forceFlush();
  }
}
