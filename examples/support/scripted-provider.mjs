import { randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

/** Ends a scripted answer. It is fresh each time, so only a replay can repeat one. */
export const ticket = () => `(ticket ${randomInt(100_000, 1_000_000)})`;

/**
 * Stands in for a model, on loopback. `answer(body)` gives the JSON to send, or an array of events to stream.
 * Spread `options` into a preset; leave them out to call the real provider.
 */
export async function scriptedProvider(answer, port = 0) {
  const server = http.createServer(async (request, response) => {
    const reply = answer(await json(request));
    const streamed = Array.isArray(reply);
    response.writeHead(200, { "content-type": streamed ? "text/event-stream" : "application/json" });
    if (!streamed) return void response.end(JSON.stringify(reply));
    for (const event of reply) response.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    options: { baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "not-a-real-key" },
    stop: () => server.close().closeAllConnections(),
  };
}

/** A Chat Completions response. */
export function completion(model, content) {
  const choice = { index: 0, message: { role: "assistant", content }, finish_reason: "stop" };
  return { object: "chat.completion", model, choices: [choice], usage: { prompt_tokens: 40, completion_tokens: 10 } };
}
