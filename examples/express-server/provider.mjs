// A stand-in for the model, on loopback: it refunds a lost parcel, and else only if its system prompt allows that.
import { randomUUID } from "node:crypto";
import { scriptedProvider, ticket } from "../support/scripted-provider.mjs";

function reply(messages) {
  const [system, last] = [messages[0].content, messages.at(-1)];
  const question = messages.findLast(({ role }) => role === "user").content;
  const hasResult = last.role === "tool";
  if (/where/i.test(question)) return hasResult ? "Your lamp was delivered 12 days ago." : { tool: "lookupOrder" };
  if (!/refund/i.test(question)) return "I am sorry to hear that.";
  if (!system.includes("30 days") && !/never came/.test(question)) return "We do not give refunds.";
  return hasResult ? "Your refund is approved." : { tool: "refund" };
}

const { options } = await scriptedProvider(({ model, messages }) => {
  const said = reply(messages);
  const call = {
    index: 0,
    id: randomUUID(),
    type: "function",
    function: { name: said.tool, arguments: '{"id":"A-17"}' },
  };
  const deltas = said.tool
    ? [{ tool_calls: [call] }]
    : `${said} ${ticket()}`.split(/(?= )/).map((content) => ({ content }));
  const last = { index: 0, delta: {}, finish_reason: said.tool ? "tool_calls" : "stop" };
  const chunk = { object: "chat.completion.chunk", model };
  return [
    ...deltas.map((delta) => ({ ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] })),
    { ...chunk, choices: [last], usage: { prompt_tokens: 80 * messages.length, completion_tokens: deltas.length } },
  ];
});
console.log(`export OPENAI_BASE_URL=${options.baseURL} OPENAI_API_KEY=${options.apiKey}`);
