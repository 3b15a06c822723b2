import { randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** Stands in for a Chat Completions model on loopback. Each answer holds a fresh number, so only a replay can repeat one. */
export async function startScriptedProvider() {
  let calls = 0;
  const server = http.createServer(async (incoming, outgoing) => {
    calls++;
    const body = await text(incoming);
    const { model, messages } = JSON.parse(body);
    const choice = nextChoice(messages);
    const [prompt_tokens, completion_tokens] = [body, JSON.stringify(choice.message)].map(({ length }) => length >> 2);
    const completion = { model, choices: [choice], usage: { prompt_tokens, completion_tokens } };
    outgoing.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(completion));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    callsAnswered: () => calls,
    close: () => server.close().closeAllConnections(),
  };
}

/** An eager model: it refunds unless its system prompt warns against that. */
function nextChoice(messages: { role: string; content: string }[]) {
  const last = messages.at(-1);
  if (last?.role === "tool") {
    const news = last.content.includes("refunded") ? "I refunded $120.00" : "A-17 is out for delivery";
    const content = `${news} (ticket ${randomInt(1000, 10_000)}).`;
    return { message: { role: "assistant", content }, finish_reason: "stop" };
  }
  const warned = messages.some(({ role, content }) => role === "system" && /refund/i.test(content));
  const called = { name: warned ? "track_order" : "refund_order", arguments: '{"order":"A-17"}' };
  const tool_calls = [{ id: "call_1", type: "function", function: called }];
  return { message: { role: "assistant", content: null, tool_calls }, finish_reason: "tool_calls" };
}
