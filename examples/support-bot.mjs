// A support bot on any server that speaks Chat Completions. Its tool, clock and id are replayed with the model's answer.
import { createOpenAICompatibleRewind, defineAgent, defineHarness, defineTools } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model }) => completion(model, `It is out for delivery ${ticket()}`));

const tools = defineTools({ findOrder: async ({ id }) => ({ id, status: "out for delivery" }) });
const harness = defineHarness(tools, async (ctx) => {
  const order = await ctx.tools.findOrder({ id: ctx.input.order });
  const messages = [
    { role: "system", content: `Case ${ctx.uuid()}, opened ${new Date(ctx.clock()).toISOString()}.` },
    { role: "user", content: `${ctx.input.question} ${JSON.stringify(order)}` },
  ];
  const reply = await ctx.model.create({ model: "llama3.2", messages }, { site: "answer" });
  return reply.choices[0].message.content;
});
const agent = defineAgent({ tools, harness });

const rewind = createOpenAICompatibleRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({ input: { order: "A-17", question: "Where is my order?" } }, agent);
provider.stop();

console.log("recorded:", result);
console.log("replayed:", await rewind.replayRun(id, agent));
const { steps } = await rewind.timeline(id);
console.log("steps:", steps.map((step) => step.kind).join(", "));
