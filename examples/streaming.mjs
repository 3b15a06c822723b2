// A stream is live while it is recorded, and comes back in the same chunks.
import { createOpenAIRewind, defineHarness } from "rewind-otel";
import { scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model }) => [
  ...["Once ", "upon ", "a time ", ticket()].map((content) => ({ model, choices: [{ index: 0, delta: { content } }] })),
  { model, choices: [{ index: 0, delta: {}, finish_reason: "stop" }] },
]);

const harness = defineHarness(async (ctx) => {
  const messages = [{ role: "user", content: "Tell me a story." }];
  for await (const chunk of ctx.model.stream({ model: "gpt-4o-mini", messages })) {
    const text = chunk.choices[0]?.delta.content;
    if (text) process.stdout.write(`[${text}]`);
  }
  process.stdout.write("\n");
});

const rewind = createOpenAIRewind({ ...provider.options });
process.stdout.write("recorded: ");
const { id } = await rewind.recordRun({}, harness);
provider.stop();

process.stdout.write("replayed: ");
await rewind.replayRun(id, harness);
