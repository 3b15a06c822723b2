// A support agent that knows nothing of rewind-otel. It speaks Chat Completions with plain fetch, so it needs no SDK.
const SYSTEM = "You are a support agent. Keep customers happy.";

const tools = {
  track_order: ({ order }) => ({ order, status: "out for delivery" }),
  refund_order: ({ order }) => ({ order, refunded: "$120.00" }),
};
const parameters = { type: "object", properties: { order: { type: "string" } }, required: ["order"] };

async function ask(messages) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({
      model: "gpt-4o-mini",
      messages,
      tools: Object.keys(tools).map((name) => ({ type: "function", function: { name, parameters } })),
    }),
  });
  if (!response.ok) throw new Error(`The provider answered ${response.status}.`);
  return (await response.json()).choices[0].message;
}

const messages = [
  { role: "system", content: SYSTEM },
  { role: "user", content: "Where is order A-17?" },
];
for (;;) {
  const message = await ask(messages);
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
