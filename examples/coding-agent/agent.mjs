// A coding agent that knows nothing of rewind-otel. It speaks Chat Completions with plain fetch, so it needs no SDK.
import { execSync } from "node:child_process";
import fs from "node:fs";

const tools = {
  read: ({ path }) => fs.readFileSync(path, "utf8"),
  edit({ path, old, new: text }) {
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").split(old).join(text));
    return "Edited.";
  },
  run: ({ command }) => execSync(command, { encoding: "utf8" }),
};
const inputs = { read: ["path"], edit: ["path", "old", "new"], run: ["command"] };
const definitions = Object.entries(inputs).map(([name, required]) => {
  const properties = Object.fromEntries(required.map((input) => [input, { type: "string" }]));
  return { type: "function", function: { name, parameters: { type: "object", properties, required } } };
});

async function ask(messages) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "gpt-4o-mini", messages, tools: definitions }),
  });
  if (!response.ok) throw new Error(`The provider answered ${response.status}.`);
  return (await response.json()).choices[0].message;
}

const messages = [
  { role: "system", content: "You are a coding agent." },
  { role: "user", content: "Make total() in cart.mjs apply the discount." },
];
for (;;) {
  const message = await ask(messages);
  messages.push(message);
  if (!message.tool_calls) {
    console.log(message.content);
    break;
  }
  for (const { id, function: call } of message.tool_calls) {
    messages.push({ role: "tool", tool_call_id: id, content: tools[call.name](JSON.parse(call.arguments)) });
  }
}
