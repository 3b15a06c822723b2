import { messageOf } from "../src/base/errors.js";
import type { SdkSpan } from "./sdk-span.js";
import { SinkSpanProcessor, type SpanSink } from "./span-processor.js";

/** The SDK's `ExportResult`: code 0 is success, 1 failure. */
export interface ExportResult {
  code: 0 | 1;
  error?: Error;
}

/** The same sink behind the SDK's `SpanExporter` interface. One bad span does not cost the rest of its batch. */
export class SinkSpanExporter {
  constructor(
    private readonly sink: SpanSink,
    private readonly onError: (error: unknown) => void,
  ) {}

  export(spans: readonly SdkSpan[], done: (result: ExportResult) => void): void {
    let result: ExportResult = { code: 0 };
    const processor = new SinkSpanProcessor(this.sink, (error) => {
      result = { code: 1, error: new Error(messageOf(error), { cause: error }) };
      this.onError(error);
    });
    for (const span of spans) processor.onEnd(span);
    done(result);
  }

  async forceFlush(): Promise<void> {
    await this.sink.flush?.().catch(this.onError);
  }

  shutdown(): Promise<void> {
    return this.forceFlush();
  }
}
