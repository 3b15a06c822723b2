// The smallest loop: ask three times at once, and keep the shortest answer.
import { createOpenAIRewind, defineHarness, runLoop } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const slogans = ["Debug your agents by going back in time", "Run it again", "The same bug, every time"];
const provider = await scriptedProvider(({ model }) => completion(model, `${slogans.shift()} ${ticket()}`));

const harness = defineHarness((ctx) =>
  runLoop({
    task: "Write a slogan for a debugger.",
    driver: { plan: (task) => [task, task, task], decide: () => "pick-winner" },
    async worker(content, { signal }) {
      const reply = await ctx.model.create({ model: "gpt-4o-mini", messages: [{ role: "user", content }] }, { signal });
      return reply.choices[0].message.content;
    },
    validate: (slogan) => ({ valid: slogan.length > 0, score: -slogan.length }),
  }),
);

const rewind = createOpenAIRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, harness);
console.log(`recorded: ${result.winner.output}`);
provider.stop();

const { winner, iterations, stopReason } = await rewind.replayRun(id, harness);
console.log(`replayed: ${winner.output}`);
console.log(`${iterations.length} attempts, stopped by: ${stopReason}`);
