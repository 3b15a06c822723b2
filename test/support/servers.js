import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { FAKE_APIS } from "./fake-apis.js";

export const API_KEY = "test-key-0123456789";

const running = new Set();

/** A root hook, which .mocharc.json loads: a plain `afterEach` here would reach only a parallel worker's first file. */
export const mochaHooks = { afterEach: () => Promise.all([...running].map((server) => server.close())) };

/** Has any server on loopback listen until the test ends, and gives its port. */
export async function listening(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const started = {
    close() {
      running.delete(started);
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
  running.add(started);
  return server.address().port;
}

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

const textOf = (parts) => parts.map((part) => (part.type === "text" ? part.content : "")).join("");

/** Repeats the last message with a fresh nonce, so that no two live answers are alike. */
export function echo(request) {
  return `You said ${textOf(request.messages.at(-1).parts)} (${nonce()})`;
}

/** Answers a model call in its own API. `answer(neutralRequest)` gives text, or neutral parts. */
export async function answerModel(request, response, answer = echo, { cached } = {}) {
  const [path] = request.url.split("?");
  const [, api] = Object.entries(FAKE_APIS).find(([ending]) => path.endsWith(ending)) ?? [];
  if (!api || request.method !== "POST") return void response.writeHead(404).end();
  const body = JSON.parse(request.body);
  const { model, stream = false, temperature } = body;
  const said = await answer({ model, stream, temperature, ...api.read(body) });
  const parts = typeof said === "string" ? [{ type: "text", content: said }] : said;
  const calls = parts.filter(({ type }) => type === "tool_call").map((call) => ({ id: `call_${nonce()}`, ...call }));
  const reply = { id: api.idPrefix + nonce(), model, text: textOf(parts), calls, cached };

  response.writeHead(200, { "content-type": stream ? "text/event-stream; charset=utf-8" : "application/json" });
  const chunks = stream ? api.events(reply, body).map(serverSentEvent) : [JSON.stringify(api.whole(reply, body))];
  for (const chunk of chunks) response.write(chunk);
  response.end();
}

function serverSentEvent(data) {
  const name = data.type ? `event: ${data.type}\n` : "";
  return `${name}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}

/** A loopback provider of all three APIs. */
export function startProvider(answer) {
  return startServer((request, response) => answerModel(request, response, answer));
}
