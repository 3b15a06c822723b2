import { randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { openaiChat } from "../../providers/apis/openai-chat/api.js";
import { type Message, type Part, textOf } from "../../providers/messages.js";

export interface ScriptedProvider {
  baseUrl: string;
  /** How many calls it has answered. */
  calls(): number;
  close(): void;
}

/** Stands in for a model on loopback. Each answer holds a fresh number, so only a replay can repeat one. */
export async function startScriptedProvider(): Promise<ScriptedProvider> {
  let calls = 0;
  const server = http.createServer(async (incoming, outgoing) => {
    calls++;
    const body = await text(incoming);
    const request = openaiChat.parseRequest({ method: "POST", url: incoming.url ?? "", body });
    const part = nextPart(request.messages);
    const message: Message = {
      role: "assistant",
      parts: [part],
      finish_reason: part.type === "text" ? "stop" : "tool_call",
    };
    const usage = { inputTokens: Math.ceil(body.length / 4), outputTokens: Math.ceil(JSON.stringify(part).length / 4) };
    const rendered = openaiChat.renderResponse?.({ model: request.model, messages: [message], usage }, request);
    outgoing.writeHead(200, { "content-type": rendered?.contentType }).end(rendered?.chunks.join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    calls: () => calls,
    close: () => server.close().closeAllConnections(),
  };
}

/** An eager model: it refunds unless its system prompt warns against that. */
function nextPart(messages: Message[]): Part {
  const last = messages.at(-1);
  if (last?.role === "tool") {
    const news = JSON.stringify(last.parts).includes("refunded") ? "I refunded $120.00" : "A-17 is out for delivery";
    return { type: "text", content: `${news} (ticket ${randomInt(1000, 10_000)}).` };
  }
  const warned = messages.some((message) => message.role === "system" && /refund/i.test(textOf(message)));
  return { type: "tool_call", name: warned ? "track_order" : "refund_order", arguments: { order: "A-17" } };
}
