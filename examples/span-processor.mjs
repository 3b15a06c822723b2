// An app that already has OpenTelemetry adds a processor, and its model calls become sessions.
import { trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import OpenAI from "openai";
import { createRewind, RewindInstrumentation, RewindSpanProcessor } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model }) => completion(model, `We open at nine ${ticket()}`));

new NodeTracerProvider({ spanProcessors: [new RewindSpanProcessor()] }).register();
new RewindInstrumentation().enable();

// The app's own code. Its client is made after enable(), because a client keeps the fetch that it first sees.
const openai = new OpenAI({ ...provider.options });
async function answer() {
  const messages = [{ role: "user", content: "When do you open?" }];
  const reply = await openai.chat.completions.create({ model: "gpt-4o-mini", messages });
  return reply.choices[0].message.content;
}

const traceId = await trace.getTracer("shop").startActiveSpan("POST /chat", async (span) => {
  console.log("recorded:", await answer());
  span.end();
  return span.spanContext().traceId;
});
provider.stop();

// Later, and elsewhere: the trace id from a log line selects the session.
const rewind = createRewind();
console.log("replayed:", await rewind.replayRun(traceId, answer));
console.log("fidelity:", (await rewind.summary(traceId)).fidelity);
