// Which system prompt gets JSON out of the model most often? A search forks one step many times, and ranks them.
import { createOpenAIRewind, defineHarness } from "rewind-otel";
import { completion, scriptedProvider } from "./support/scripted-provider.mjs";

// This model obeys a vague prompt every other time, and an exact one always.
let vagueCalls = 0;
const provider = await scriptedProvider(({ model, messages: [{ content: system }] }) => {
  const obeys = system.includes("{") || (system.includes("JSON") && vagueCalls++ % 2 === 0);
  return completion(model, obeys ? '{ "queue": "billing" }' : "That sounds like one for billing!");
});

const triage = defineHarness(async (ctx) => {
  const messages = [
    { role: "system", content: "Route the ticket." },
    { role: "user", content: "I was charged twice." },
  ];
  const reply = await ctx.model.create({ model: "gpt-4o-mini", messages }, { site: "triage" });
  return reply.choices[0].message.content;
});

const rewind = createOpenAIRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, triage);
console.log("recorded:", result);

const replay = await rewind.replay(id);
const search = await replay.search({
  site: "triage",
  harness: triage,
  actions: [
    { id: "unchanged" },
    { id: "vague", overrides: { system: "Route the ticket. Use JSON." } },
    { id: "exact", overrides: { system: 'Route the ticket. Answer only with { "queue": "<name>" }.' } },
  ],
  goal: { json: "queue=billing" },
  budget: { maxRollouts: 20 },
});
provider.stop();

for (const { label, score, interval, samples } of search.ranking) {
  const [low, high] = interval.map((end) => end.toFixed(2));
  console.log(`${label}: ${score.toFixed(2)} (${low} to ${high}), samples: ${samples}`);
}
for (const { message } of search.diagnostics) console.log(message);
console.log("best, replayed:", await rewind.replayRun(search.best.sessionId, triage));
