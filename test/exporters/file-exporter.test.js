import { BatchSpanProcessor, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { expect } from "chai";
import { SinkSpanExporter } from "../../dist/exporters/span-processor.js";
import { diskSink, rethrow, tracing } from "./tracing.js";

describe("the file exporter", () => {
  const PROCESSORS = {
    SimpleSpanProcessor: (exporter) => new SimpleSpanProcessor(exporter),
    // Its default queue drops most of a burst before any exporter sees it.
    BatchSpanProcessor: (exporter) => new BatchSpanProcessor(exporter, { maxQueueSize: 10_000 }),
  };
  for (const [name, processorFor] of Object.entries(PROCESSORS)) {
    it(`stores a burst of 10,000 spans behind a ${name}`, async () => {
      const { sink, stored } = diskSink();
      const { provider, tracer } = tracing(processorFor(new SinkSpanExporter(sink, rethrow)));
      const numbers = Array.from({ length: 10_000 }, (_, n) => n);
      for (const n of numbers) tracer.startSpan("work", { attributes: { n } }).end();
      await provider.shutdown();
      const found = stored().spans.map((span) => span.attributes.n);
      expect(found.sort((a, b) => a - b)).to.eql(numbers);
    });
  }

  it("fails a batch through its result, and still stores the other spans", () => {
    const batch = [];
    const { tracer } = tracing({ onStart() {}, onEnd: (span) => batch.push(span) });
    for (const name of ["first", "bad", "last"]) tracer.startSpan(name).end();

    const failure = new Error("disk full");
    const [written, errors, results] = [[], [], []];
    const sink = { write: ({ name }) => (name === "bad" ? rethrow(failure) : written.push(name)) };
    const exporter = new SinkSpanExporter(sink, (error) => errors.push(error));
    exporter.export(batch, (result) => results.push(result));
    exporter.export([], (result) => results.push(result));

    expect(written).to.eql(["first", "last"]);
    expect(errors).to.eql([failure]);
    expect(results.map(({ code }) => code)).to.eql([1, 0]);
    expect(results[0].error.cause).to.equal(failure);
  });
});
