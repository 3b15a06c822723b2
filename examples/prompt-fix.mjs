// Record a wrong answer, try a better prompt on that one step, then check the fix in the code with no further call.
import { createOpenAIRewind } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model, messages }) => {
  const knowsPolicy = messages[0].content.includes("30 days");
  return completion(model, `${knowsPolicy ? "Refund approved" : "Please contact support"} ${ticket()}`);
});

const agentWith = (system) => async (ctx) => {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: "I bought this last week and it broke. Can I have a refund?" },
  ];
  const reply = await ctx.model.create({ model: "gpt-4o-mini", messages }, { site: "answer" });
  return reply.choices[0].message.content;
};
const agent = agentWith("You are a support agent.");
const FIX = "You are a support agent. Approve refunds within 30 days of purchase.";

const rewind = createOpenAIRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, agent);
const replay = await rewind.replay(id);
console.log("recorded:", result);
console.log("replayed:", await replay.run(agent));

const fork = await replay.fork({
  site: "answer",
  harness: agent,
  overrides: { system: FIX },
  goal: { contains: "approved" },
});
provider.stop();
console.log("forked:", fork.result);
console.log(`goal reached: ${fork.reachedGoal}, for ${fork.tokensSpent} tokens`);
console.log("with the fix in the code:", await rewind.replayRun(fork.sessionId, agentWith(FIX)));
