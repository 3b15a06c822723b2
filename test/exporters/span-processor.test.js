import fs from "node:fs";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { expect } from "chai";
import { SinkSpanProcessor } from "../../dist/exporters/span-processor.js";
import { diskSink, rethrow, tracing } from "./tracing.js";

describe("the span processor", () => {
  it("has a burst of 10,000 spans on disk, in order, with no flush", () => {
    const { sink, stored } = diskSink();
    const { tracer } = tracing(new SinkSpanProcessor(sink, rethrow));
    const numbers = Array.from({ length: 10_000 }, (_, n) => n);
    for (const n of numbers) tracer.startSpan("work", { attributes: { n } }).end();
    const { integrity, spans } = stored();
    expect(integrity.state).to.equal("open-ended");
    expect(spans.map((span) => span.attributes.n)).to.eql(numbers);
  });

  it("keeps all that the SDK knows of a span, in OTLP's terms", () => {
    const { sink, stored } = diskSink();
    const { tracer } = tracing(new SinkSpanProcessor(sink, rethrow), { spanLimits: { attributeCountLimit: 2 } });
    const parent = tracer.startSpan("parent");
    const { traceId, spanId } = parent.spanContext();
    const links = [{ context: parent.spanContext(), attributes: { why: "retry" } }];
    const options = { kind: SpanKind.CLIENT, startTime: [1767225600, 1], links };
    const child = tracer.startSpan("child", options, trace.setSpan(ROOT_CONTEXT, parent));
    child.setAttributes({ text: "😀", list: [1, 2], overTheLimit: true });
    child.addEvent("chunk", { size: 3 }, [1767225600, 5]);
    child.setStatus({ code: SpanStatusCode.ERROR, message: "no" });
    child.end([1767225601, 999999999]);

    const [{ resource, ...span }] = stored().spans;
    expect(resource).to.have.property("service.name");
    expect(span).to.eql({
      traceId,
      spanId: child.spanContext().spanId,
      parentSpanId: spanId,
      name: "child",
      kind: 3,
      start: "1767225600000000001",
      end: "1767225601999999999",
      status: { code: 2, message: "no" },
      attributes: { text: "😀", list: [1, 2] },
      events: [{ name: "chunk", time: "1767225600000000005", attributes: { size: 3 } }],
      links: [{ traceId, spanId, attributes: { why: "retry" } }],
      dropped: { attributes: 1, events: 0, links: 0 },
      scope: { name: "app", version: "1.2.3" },
    });
  });

  it("reports a failing sink, and never throws into the app", async () => {
    const { folder, sink } = diskSink();
    const codes = [];
    const { provider, tracer } = tracing(new SinkSpanProcessor(sink, (error) => codes.push(error.code)));
    fs.rmSync(folder, { recursive: true });
    tracer.startSpan("first").end();
    tracer.startSpan("second").end();
    await provider.forceFlush();
    await provider.shutdown();
    expect(codes).to.eql(["ENOENT", "ENOENT"]);
  });
});
