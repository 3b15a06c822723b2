// A host that reports its own calls, then asks whether its tool still gives the same answers.
import { Recorder, recordedOutputAdapters, replayWithAdapters } from "rewind-otel";

const prices = { tea: 3 };
const lookUpPrice = ({ item }) => ({ item, price: prices[item] });

const recorder = new Recorder({ runId: "tea-order", createdAt: "2026-01-02T03:04:05Z", redactKeys: ["email"] });
recorder.model(
  { model: "gpt-4o-mini", prompt: "How much is tea?" },
  { text: "I will look it up.", usage: { inputTokens: 12, outputTokens: 6 } },
);
recorder.tool({ item: "tea" }, lookUpPrice({ item: "tea" }), { name: "lookUpPrice" });
recorder.approval({ action: "charge", email: "ada@example.com" }, { approved: true });

const cassette = recorder.cassette();
const adapters = { ...recordedOutputAdapters(), tool: lookUpPrice };

const before = await replayWithAdapters(cassette, adapters);
console.log(`${before.matched} of ${before.total} steps match`);

prices.tea = 4;
const { divergence } = await replayWithAdapters(cassette, adapters);
console.log(`step ${divergence.step}: ${divergence.reason} at ${divergence.path}`);
