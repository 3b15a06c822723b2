/** A support agent with concurrent tools, one of which calls HTTP and a model of its own. */
export const REFUND_AGENT = `
import OpenAI from "openai";
import { withSite, wrapTool } from "rewind-otel";

const client = new OpenAI();
const get = async (path) => (await fetch(process.env.SERVER_URL + path)).json();
const handlers = {
  findOrder: wrapTool("findOrder", ({ id }) => get("/orders/" + id)),
  readPolicy: wrapTool("readPolicy", async ({ topic }) => {
    const { text } = await get("/policies/" + topic);
    const messages = [{ role: "user", content: "Sum up in one line: " + text }];
    return (await client.chat.completions.create({ model: "gpt-4o-mini", messages })).choices[0].message.content;
  }),
  refund: wrapTool("refund", async ({ id, amount }) => {
    if (amount > 100) throw new Error("Refunds over 100 need approval");
    return { id, refunded: amount };
  }),
  escalate: wrapTool("escalate", async ({ id }) => ({ id, ticket: "T-2291", queue: "billing" })),
};
const tools = Object.keys(handlers).map((name) => ({
  type: "function",
  function: { name, parameters: { type: "object", properties: { id: { type: "string" } } } },
}));
const messages = [
  { role: "system", content: "You are the support agent of a bicycle shop. Look up the order and the policy before you promise anything." },
  { role: "user", content: "Order A-1042 arrived with a bent wheel. I would like my money back." },
];
for (;;) {
  const answer = await withSite("support", () => client.chat.completions.create({ model: "gpt-4o", messages, tools }));
  const { message } = answer.choices[0];
  messages.push(message);
  if (!message.tool_calls) break;
  const results = message.tool_calls.map(async ({ id, function: call }) => {
    const result = await handlers[call.name](JSON.parse(call.arguments)).catch((error) => ({ error: error.message }));
    return { role: "tool", tool_call_id: id, content: JSON.stringify(result) };
  });
  messages.push(...(await Promise.all(results)));
}
console.log(messages.at(-1).content);
`;

export const SHOP_PAGES = {
  "/orders/A-1042": { id: "A-1042", item: "Touring wheel", total: 189, status: "delivered" },
  "/policies/damage": { text: "Damaged goods are refunded within 30 days. Billing approves refunds over 100." },
};

const call = (name, args) => ({ type: "tool_call", id: `call_${name}`, name, arguments: args });

/** The model's side. It tries the refund itself, unless its system prompt tells it to escalate. */
export function refundAnswer({ messages, tools }) {
  if (tools.length === 0) return "Damage is refunded within 30 days; over 100 needs approval.";
  const said = JSON.stringify(messages);
  if (!said.includes("call_findOrder"))
    return [call("findOrder", { id: "A-1042" }), call("readPolicy", { topic: "damage" })];
  if (said.includes("call_escalate")) return "Billing will approve your refund of 189. Your ticket is T-2291.";
  if (said.includes("call_refund")) return "Your refund of 189 is on its way.";
  if (/escalate/i.test(JSON.stringify(messages[0]))) return [call("escalate", { id: "A-1042" })];
  return [
    { type: "text", content: "The wheel is covered, so I will refund it." },
    call("refund", { id: "A-1042", amount: 189 }),
  ];
}
