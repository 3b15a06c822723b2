import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { textOf } from "../../dist/src/providers/messages.js";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";

export const API_KEY = "test-key-0123456789";

const running = new Set();

/** A root hook, which .mocharc.json loads: a plain `afterEach` here would reach only a parallel worker's first file. */
export const mochaHooks = { afterEach: () => Promise.all([...running].map((server) => server.close())) };

export const nonce = () => randomBytes(6).toString("hex");

/**
 * A loopback server that stops after the test. `handle(request, response, index)` gets `request.body` as a Buffer, and
 * `requests` lists what has arrived.
 */
export async function startServer(handle) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    request.body = Buffer.concat(await request.toArray().catch(() => []));
    await handle(request, response, requests.push(request) - 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { SERVER_URL: url, OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url };
  const started = {
    url,
    requests,
    /** For recording: the addresses and keys. */
    env: { ...env, OPENAI_API_KEY: API_KEY, ANTHROPIC_API_KEY: API_KEY },
    /** For replaying: the addresses alone. */
    keyless: env,
    close() {
      running.delete(started);
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  running.add(started);
  return started;
}

/** Repeats the last message with a fresh nonce, so that no two live answers are alike. */
export function echo(request) {
  return `You said ${textOf(request.messages.at(-1))} (${nonce()})`;
}

/** Answers a model call in its own API. `answer(neutralRequest)` gives text, or neutral parts. */
export async function answerModel(request, response, answer = echo) {
  const body = request.body.toString();
  const call = identifyCall(request.method, new URL(request.url, "http://localhost"), body, APIS);
  if (!call) return void response.writeHead(404).end();
  const parsed = call.provider.parseRequest(body);
  const said = await answer(parsed);
  const parts = typeof said === "string" ? [{ type: "text", content: said }] : said;
  const finish_reason = parts.some((part) => part.type === "tool_call") ? "tool_call" : "stop";
  const messages = [{ role: "assistant", parts, finish_reason }];
  const usage = { inputTokens: 120, outputTokens: 30 };
  const rendered = call.provider.renderResponse({ id: `r-${nonce()}`, model: parsed.model, messages, usage }, parsed);
  response.writeHead(200, { "content-type": rendered.contentType });
  for (const chunk of rendered.chunks) response.write(chunk);
  response.end();
}

/** A loopback provider of all three APIs. */
export function startProvider(answer) {
  return startServer((request, response) => answerModel(request, response, answer));
}
