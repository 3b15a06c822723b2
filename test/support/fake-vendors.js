/**
 * One loopback server for all the vendors, written from their references and with none of the product's parsers. Its model
 * calls `weather` if it has that tool and no result yet, and else repeats its system prompt and the last thing it was told.
 */
import assert from "node:assert/strict";
import { createHmac, hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { httpOneOrTwo } from "../../dist/src/runners/proxy/either-http.js";
import { FAKE_APIS } from "./fake-apis.js";
import { API_KEY, answerModel, listening, nonce } from "./servers.js";

export const AWS_KEYS = { AWS_ACCESS_KEY_ID: "test-access-id", AWS_SECRET_ACCESS_KEY: "test-secret-0123456789" };
const CITY = { city: "Paris" };
const pieces = (text) => text.match(/.{1,8}/gsu) ?? [];

/** Text, or nothing for a call of the tool. `asked` is `{ system, hasTool, result, question }`. */
const usualAnswer = ({ system, hasTool, result, question }) =>
  hasTool && result === undefined ? undefined : `[${system}] ${result ?? question} (${nonce()})`;

/** `requests` has each one's `url`, `headers` and parsed `body`, and `refused` why any got a 400. */
export async function startVendors(answer = usualAnswer) {
  const [requests, refused] = [[], []];
  const server = httpOneOrTwo(async (request, response) => {
    request.body = Buffer.concat(await request.toArray());
    const { url, headers } = request;
    const body = JSON.parse(request.body);
    requests.push({ url, headers, body });
    const [, serve] = ROUTES.find(([path]) => path.test(url));
    try {
      const reply = await serve(request, body, answer, response);
      if (!reply) return;
      response.writeHead(200, { "content-type": reply.type ?? "application/json" });
      for (const chunk of reply.chunks ?? [JSON.stringify(reply.json)]) response.write(chunk);
      response.end();
    } catch (error) {
      refused.push(`${url}: ${error.message}`);
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ message: error.message }));
    }
  });
  const url = `http://127.0.0.1:${await listening(server)}`;
  const keyless = {
    OPENAI_BASE_URL: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    AZURE_OPENAI_ENDPOINT: url,
    GOOGLE_GEMINI_BASE_URL: url,
    GOOGLE_VERTEX_BASE_URL: url,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
    AWS_REGION: "eu-west-1",
    OLLAMA_HOST: url.replace("http://", ""),
  };
  const keys = ["OPENAI", "ANTHROPIC", "AZURE_OPENAI", "GEMINI", "GOOGLE_VERTEX"].map((name) => [
    `${name}_API_KEY`,
    API_KEY,
  ]);
  return { url, requests, refused, keyless, env: { ...keyless, ...Object.fromEntries(keys), ...AWS_KEYS } };
}

function askedIn({ messages, tools }) {
  const parts = (role) => messages.filter((message) => message.role === role).flatMap((message) => message.parts);
  const calls = parts("assistant").filter(({ type }) => type === "tool_call");
  assert.deepEqual(
    parts("tool").map(({ id }) => id),
    calls.map(({ id }) => id),
    "each call needs its result",
  );
  const question = parts("user").at(-1)?.content;
  return {
    system: parts("system")[0]?.content,
    hasTool: tools.length > 0,
    result: parts("tool")[0]?.response,
    question,
  };
}

async function usual(request, _, answer, response) {
  const { url, headers } = request;
  assert.ok(
    (url.startsWith("/openai/") ? headers["api-key"] : (headers["x-api-key"] ?? headers.authorization))?.endsWith(
      API_KEY,
    ),
  );
  await answerModel(
    request,
    response,
    (read) => answer(askedIn(read)) ?? [{ type: "tool_call", name: "weather", arguments: CITY }],
  );
}

function gemini({ url, headers }, { systemInstruction, contents, tools, ...others }, answer) {
  assert.equal(headers["x-goog-api-key"] ?? /key=([^&]*)/.exec(url)?.[1], API_KEY);
  assert.deepEqual(
    Object.keys(others).filter((key) => !/^(generation|tool)Config$/.test(key)),
    [],
  );
  assert.ok(contents.every(({ role }) => role === "user" || role === "model"));
  const parts = contents.flatMap((content) => content.parts);
  const model = /models\/([^:]+)/.exec(url)[1];
  const signs = model.startsWith("gemini-3");
  const [call, result] = ["functionCall", "functionResponse"].map((key) => parts.find((part) => part[key]));
  assert.ok(!signs || !call || call.thoughtSignature, "Function call is missing a thought_signature");
  assert.equal(result?.functionResponse.name, call?.functionCall.name);
  const text = answer({
    system: systemInstruction?.parts[0].text,
    hasTool: tools?.[0].functionDeclarations[0].name === "weather",
    result: result?.functionResponse.response.output,
    question: parts.at(-1).text,
  });
  const called = { functionCall: { name: "weather", args: CITY }, thoughtSignature: signs ? nonce() : undefined };
  const event = (part, finishReason) => ({
    candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
    usageMetadata: { promptTokenCount: 120, candidatesTokenCount: 10, thoughtsTokenCount: 20, totalTokenCount: 150 },
    modelVersion: model,
  });
  if (!url.includes(":stream")) return { json: event(text ? { text } : called, "STOP") };
  const events = [
    ...(text ? pieces(text).map((piece) => ({ text: piece })) : [called]).map((part) => event(part)),
    event({ text: "" }, "STOP"),
  ];
  return { type: "text/event-stream", chunks: events.map((one) => `data: ${JSON.stringify(one)}\r\n\r\n`) };
}

function ollama(_, { model, messages, tools, stream = true, prompt, system }, answer) {
  assert.ok((messages ?? []).every(({ content }) => typeof content === "string"));
  const calls = messages?.flatMap((message) => message.tool_calls ?? []) ?? [];
  assert.ok(calls.every((call) => typeof call.function.arguments === "object"));
  const said = (role) => messages?.findLast((message) => message.role === role)?.content;
  const text = answer({
    system: system ?? said("system"),
    hasTool: Boolean(tools),
    result: said("tool"),
    question: prompt ?? said("user"),
  });
  const event = (content, more) =>
    prompt ? { model, response: content } : { model, message: { role: "assistant", content, ...more } };
  const called = text ? {} : { tool_calls: [{ function: { name: "weather", arguments: CITY } }] };
  const end = { done: true, done_reason: "stop", prompt_eval_count: 120, eval_count: 30 };
  if (!stream) return { json: { ...event(text ?? "", called), ...end } };
  const events = text ? pieces(text).map((piece) => event(piece)) : [event("", called)];
  const lines = [...events.map((one) => ({ ...one, done: false })), { ...event(""), ...end }];
  return { type: "application/x-ndjson", chunks: lines.map((line) => `${JSON.stringify(line)}\n`) };
}

/** Signature Version 4, as the server works it out. */
function checkSignature({ url, headers, body }) {
  const [, scope, names, signature] = /Credential=test-access-id\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  );
  const signed = names.split(";").map((name) => `${name}:${headers[name] ?? headers[":authority"]}\n`);
  const canonical = [
    "POST",
    url.replace(/[^/]+/g, encodeURIComponent),
    "",
    signed.join(""),
    names,
    hash("sha256", body),
  ].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash("sha256", canonical)].join("\n");
  const sign = (key, data) => createHmac("sha256", key).update(data).digest();
  const expected = [...scope.split("/"), text].reduce(sign, `AWS4${AWS_KEYS.AWS_SECRET_ACCESS_KEY}`);
  assert.equal(signature, expected.toString("hex"), "The request signature does not match");
  assert.match(scope, /\/eu-west-1\/bedrock\//);
}

function frame([type, payload]) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const fields = Object.entries({ ":event-type": type, ":content-type": "application/json", ":message-type": "event" });
  const headers = Buffer.from(
    fields
      .map(
        ([name, value]) =>
          `${String.fromCharCode(name.length)}${name}\x07\0${String.fromCharCode(value.length)}${value}`,
      )
      .join(""),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]);
  const message = Buffer.concat([prelude, word(crc32(prelude)), headers, body]);
  return Buffer.concat([message, word(crc32(message))]);
}

const eventStream = (events) => ({ type: "application/vnd.amazon.eventstream", chunks: events.map(frame) });

function converse(request, { system, messages, toolConfig }, answer) {
  checkSignature(request);
  assert.ok(
    messages.every(({ role }, at) => role === (at % 2 ? "assistant" : "user")),
    "Roles must alternate",
  );
  const blocks = messages.flatMap(({ content }) => content);
  const [use, result] = ["toolUse", "toolResult"].map((key) => blocks.find((block) => block[key])?.[key]);
  assert.equal(result?.toolUseId, use?.toolUseId);
  const hasTool = toolConfig?.tools[0].toolSpec.inputSchema.json.type === "object";
  const text = answer({
    system: system?.[0].text,
    hasTool,
    result: result?.content[0].text,
    question: blocks.at(-1).text,
  });
  const toolUse = { toolUseId: `tooluse_${nonce()}`, name: "weather" };
  const stop = { stopReason: text ? "end_turn" : "tool_use" };
  const metadata = { usage: { inputTokens: 120, outputTokens: 30, totalTokens: 150 }, metrics: { latencyMs: 1 } };
  const content = [text ? { text } : { toolUse: { ...toolUse, input: CITY } }];
  if (!request.url.endsWith("-stream"))
    return { json: { output: { message: { role: "assistant", content } }, ...stop, ...metadata } };
  const deltas = pieces(text ?? JSON.stringify(CITY)).map((piece) =>
    text ? { text: piece } : { toolUse: { input: piece } },
  );
  return eventStream([
    ["messageStart", { role: "assistant" }],
    ...(text ? [] : [["contentBlockStart", { contentBlockIndex: 0, start: { toolUse } }]]),
    ...deltas.map((delta) => ["contentBlockDelta", { contentBlockIndex: 0, delta }]),
    ["contentBlockStop", { contentBlockIndex: 0 }],
    ["messageStop", stop],
    ["metadata", metadata],
  ]);
}

function invoke(request, body, answer) {
  checkSignature(request);
  assert.ok(
    body.anthropic_version && !("model" in body) && request.url.includes("anthropic."),
    "Malformed input request",
  );
  const api = FAKE_APIS["/messages"];
  const text = answer(askedIn(api.read(body)));
  const calls = text ? [] : [{ id: `toolu_${nonce()}`, name: "weather", arguments: CITY }];
  const reply = { id: nonce(), model: "claude-haiku-4-5", text: text ?? "", calls };
  if (!request.url.endsWith("-stream")) return { json: api.whole(reply) };
  const events = api.events(reply, body);
  events.at(-1)["amazon-bedrock-invocationMetrics"] = { inputTokenCount: 120, outputTokenCount: 30 };
  return eventStream(
    events.map((event) => ["chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") }]),
  );
}

const ROUTES = [
  [/enerateContent/, gemini],
  [/^\/api\//, ollama],
  [/\/converse/, converse],
  [/\/invoke/, invoke],
  [/^/, usual],
];
