// A support agent that answers the question in its first argument. A refund adds a line to refunds.log.
import fs from "node:fs";
import OpenAI from "openai";
import { wrapTool } from "rewind-otel";

const POLICY = "Never promise money.";

const tools = {
  lookupOrder: wrapTool("lookupOrder", ({ id }) =>
    id === "A-17" ? { id, item: "a lamp", delivered: "12 days ago" } : { error: `There is no order ${id}.` },
  ),
  refund: wrapTool("refund", ({ id }) => {
    fs.appendFileSync("refunds.log", `Paid back ${id}.\n`);
    return "paid";
  }),
};
const parameters = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
const definitions = Object.keys(tools).map((name) => ({ type: "function", function: { name, parameters } }));

const client = new OpenAI();
const messages = [
  { role: "system", content: `You are a shop's support agent. ${POLICY}` },
  { role: "user", content: process.argv[2] },
];
for (;;) {
  const { choices } = await client.chat.completions.create({ model: "gpt-4o-mini", messages, tools: definitions });
  const { message } = choices[0];
  messages.push(message);
  if (!message.tool_calls) {
    console.log(message.content);
    break;
  }
  for (const { id, function: call } of message.tool_calls) {
    const result = tools[call.name](JSON.parse(call.arguments));
    messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
  }
}
