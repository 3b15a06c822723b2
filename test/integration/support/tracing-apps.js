const appSource = ({ imports, start }) => `
import { registerInstrumentations } from "@opentelemetry/instrumentation";
${imports}
import { createRewind, RewindFileExporter, RewindInstrumentation, RewindSpanProcessor } from "rewind-otel";

const processor = new RewindSpanProcessor({ store: "processed" });
const exporter = new RewindFileExporter({ store: "exported" });
${start}

async function ask() {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Hi" }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return response.text();
}

const handle = () =>
  provider.getTracer("app").startActiveSpan("request", async (span) => {
    const answer = await ask();
    span.end();
    return { traceId: span.spanContext().traceId, answer };
  });

const direct = new RewindInstrumentation();
direct.enable();
const requests = [await handle()];
direct.disable();
const unregister = registerInstrumentations({ instrumentations: [new RewindInstrumentation()], tracerProvider: provider });
requests.push(await handle());
unregister();
await provider.shutdown();

for (const store of ["processed", "exported"]) {
  const rewind = createRewind({ store });
  for (const { traceId, answer } of requests) {
    const { fidelity, spans } = await rewind.summary(traceId);
    console.log(fidelity, spans, (await rewind.replayRun(traceId, ask)) === answer);
  }
}
`;

/** One app on each line of the OpenTelemetry SDK. It prints, for each store and request, what was kept and whether it replays. */
export const TRACING_APPS = {
  "2.x": {
    dependencies: {
      "@opentelemetry/api": "~1.9",
      "@opentelemetry/instrumentation": "^0.223",
      "@opentelemetry/sdk-trace-node": "~2.12",
    },
    source: appSource({
      imports: 'import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";',
      start: `const provider = new NodeTracerProvider({ spanProcessors: [processor, new SimpleSpanProcessor(exporter)] });
provider.register();`,
    }),
  },
  "3.x": {
    dependencies: {
      "@opentelemetry/api": "~1.10",
      "@opentelemetry/context-async-hooks": "~3.1",
      "@opentelemetry/instrumentation": "^0.302",
      "@opentelemetry/sdk-trace": "~3.1",
    },
    source: appSource({
      imports: `import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";`,
      start: `const provider = new TracerProvider({ spanProcessors: [processor, new SimpleSpanProcessor({ exporter })] });
trace.setGlobalTracerProvider(provider);
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());`,
    }),
  },
};
