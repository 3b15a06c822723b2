// OpenRouter may fall back to another model. Replay gives the one that answered, and changed routing is drift.
import { createOpenRouterRewind, DriftError, defineHarness, explainRewindError } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ models }) => completion(models[0], `Hello ${ticket()}`));

const routedBy = (sort) =>
  defineHarness(async (ctx) => {
    const reply = await ctx.model.create({
      model: "openai/gpt-4o-mini",
      models: ["anthropic/claude-haiku-4.5"],
      provider: { sort },
      messages: [{ role: "user", content: "Say hello." }],
    });
    return `${reply.model} said ${reply.choices[0].message.content}`;
  });

const rewind = createOpenRouterRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, routedBy("price"));
provider.stop();

console.log("recorded:", result);
console.log("replayed:", await rewind.replayRun(id, routedBy("price")));
try {
  await rewind.replayRun(id, routedBy("latency"));
} catch (error) {
  if (!(error instanceof DriftError)) throw error;
  console.log(explainRewindError(error));
}
