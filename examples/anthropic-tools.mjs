// A tool with a side effect runs once, while recording. Replay serves its result.
import { createAnthropicRewind, defineAgent, defineHarness, defineTools } from "rewind-otel";
import { scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model, messages }) => {
  const call = { type: "tool_use", id: "toolu_1", name: "sendEmail", input: { to: "ada@example.com" } };
  const [block, stop_reason] =
    messages.length === 1 ? [call, "tool_use"] : [{ type: "text", text: `Sent ${ticket()}` }, "end_turn"];
  const usage = { input_tokens: 40, output_tokens: 10 };
  return { type: "message", role: "assistant", model, content: [block], stop_reason, usage };
});

const outbox = [];
const tools = defineTools({ sendEmail: async (email) => ({ queued: outbox.push(email) }) });
const sendEmail = { name: "sendEmail", input_schema: { type: "object", properties: { to: { type: "string" } } } };

const harness = defineHarness(tools, async (ctx) => {
  const messages = [{ role: "user", content: "Email ada@example.com her receipt." }];
  for (let turn = 0; turn < 5; turn++) {
    const reply = await ctx.model.create({ model: "claude-haiku-4-5", max_tokens: 256, messages, tools: [sendEmail] });
    if (reply.stop_reason !== "tool_use") return reply.content[0].text;

    const results = [];
    for (const call of reply.content.filter((block) => block.type === "tool_use")) {
      const result = await ctx.tools.sendEmail(call.input);
      results.push({ type: "tool_result", tool_use_id: call.id, content: JSON.stringify(result) });
    }
    messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
  }
  throw new Error("The model gave no answer in 5 turns.");
});
const agent = defineAgent({ tools, harness });

const rewind = createAnthropicRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, agent);
provider.stop();

console.log("recorded:", result);
console.log("replayed:", await rewind.replayRun(id, agent));
console.log("emails sent:", outbox.length);
