import fs from "node:fs";
import path from "node:path";
import { payloadLength } from "../../dist/exporters/attributes.js";
import { readSegment } from "../../dist/exporters/format/segment-reader.js";
import { renderSegment } from "../../dist/exporters/format/segment-writer.js";
import { millisToNanos } from "../../dist/exporters/span.js";

/** The attributes of one Chat Completions call. `usage` is `[input, output, cached]`, and null when none was given. */
export function chat({
  model = "gpt-4o-mini",
  prompt = "Hello",
  answer = "Hi",
  tool,
  usage = [1000, 100],
  ...more
} = {}) {
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: prompt },
  ];
  const calls = tool && [{ id: "c1", type: "function", function: { name: tool, arguments: '{"city":"Paris"}' } }];
  const message = { role: "assistant", content: tool ? null : answer, tool_calls: calls };
  const body = JSON.stringify({ choices: [{ index: 0, message, finish_reason: tool ? "tool_calls" : "stop" }] });
  return {
    "rewind.kind": "model",
    "rewind.name": model,
    "rewind.api": "openai-chat",
    "rewind.request.method": "POST",
    "rewind.request.url": "http://127.0.0.1:9/v1/chat/completions",
    "rewind.request.body": JSON.stringify({ model, messages }),
    "rewind.response.status": 200,
    "rewind.response.status_text": "OK",
    "rewind.response.headers": JSON.stringify([["content-length", String(Buffer.byteLength(body))]]),
    "rewind.response.body": body,
    "rewind.response.chunks": `10,${Buffer.byteLength(body) - 10}`,
    "gen_ai.provider.name": "openai",
    "gen_ai.usage.input_tokens": usage?.[0],
    "gen_ai.usage.output_tokens": usage?.[1],
    "gen_ai.usage.cache_read.input_tokens": usage?.[2],
    ...more,
  };
}

export function rateLimited() {
  const body = JSON.stringify({ error: { message: "Slow down" } });
  const response = { "rewind.response.status": 429, "rewind.response.body": body };
  return chat({ usage: null, failure: "429 Slow down", ...response, "rewind.response.chunks": String(body.length) });
}

export function toolCall(name, input, output) {
  const bodies = { "rewind.request.body": JSON.stringify(input), "rewind.response.body": JSON.stringify(output) };
  return { "rewind.kind": "tool", "rewind.name": name, ...bodies };
}

/**
 * Writes a session into the default store of `dir`, for what a live recording cannot arrange: dates, forks, cut spans.
 * A step is its attributes, with `failure` for an error status and `lost` for characters that a pipeline dropped.
 */
export function writeSession(dir, id, steps, { at = "2025-09-01T10:00:00Z", facts = {}, sealed = true } = {}) {
  const createdAt = new Date(at);
  const spanOf = (track, index, { failure, lost = 0, ...given }) => {
    const defined = Object.entries(given).filter(([, value]) => value !== undefined);
    const attributes = {
      "rewind.track": track,
      "rewind.index": index,
      ...(given["rewind.kind"] !== "end" && { "rewind.seq": index }),
      ...Object.fromEntries(defined),
    };
    const start = createdAt.getTime() + index * 2000;
    return {
      traceId: "1".repeat(32),
      spanId: `${track}${index}`.padStart(16, "0"),
      name: "call",
      kind: 3,
      start: millisToNanos(start),
      end: millisToNanos(start + 1200),
      status: failure ? { code: 2, message: failure } : undefined,
      attributes: { ...attributes, "rewind.length": payloadLength(attributes) + lost },
      resource: {},
      scope: { name: "test" },
    };
  };
  const spans = steps.map((step, index) => spanOf("b", index, step));
  const member = renderSegment(spans, { session: id, role: "member", createdAt });
  const known = { command: ["node", "agent.mjs"], exit: { code: 0, signal: null }, ...facts };
  const marker = spanOf("a", 0, { "rewind.kind": "end", "rewind.facts": JSON.stringify(known) });
  const ends = [readSegment({ name: "agent.jsonl", bytes: member }).end];
  const run = renderSegment([marker], { session: id, role: "run", createdAt }, ends);

  const folder = path.join(dir, ".rewind", id);
  const finish = (bytes) => (sealed ? bytes : bytes.subarray(0, bytes.lastIndexOf("\n", -2) + 1));
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "agent.jsonl"), finish(member));
  fs.writeFileSync(path.join(folder, "run.jsonl"), finish(run));
  return folder;
}

export function editFile(file, from, to) {
  const text = fs.readFileSync(file, "utf8");
  if (!text.includes(from)) throw new Error(`${file} does not hold ${from}`);
  fs.writeFileSync(file, text.replace(from, to));
}
