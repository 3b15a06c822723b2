import { randomBytes } from "node:crypto";
import { REQUEST_TYPES } from "../../dist/collector/decode/schema.js";
import { question } from "./programs/conversation.js";

/** What the SDKs' batch processors send at most. */
export const BATCH_SPANS = 512;
const TEXT_LENGTH = 200;
const WORDS = Buffer.from(question(0, 1 << 20).replaceAll("\n", " "));

/**
 * Gives a function that makes an OTLP request of model-call spans. Each has ids and messages of its own, written over
 * those of one encoded request, since encoding anew would make the sender the slowest part.
 */
export function batchMaker() {
  const blanks = [];
  const blank = (length, fill) => {
    const marker = randomBytes(length / 2).toString("hex");
    blanks.push({ marker, fill });
    return marker;
  };
  const spans = Array.from({ length: BATCH_SPANS }, (_, index) => modelCall(index, blank));
  const resource = { attributes: attributes({ "service.name": "bench", "telemetry.sdk.language": "nodejs" }) };
  const request = { resourceSpans: [{ resource, scopeSpans: [{ scope: { name: "bench" }, spans }] }] };
  const template = Buffer.from(REQUEST_TYPES.traces.encode(request).finish());
  const places = blanks.map(({ marker, fill }) => ({ offset: template.indexOf(marker), length: marker.length, fill }));
  return () => {
    const body = Buffer.from(template);
    const noise = randomBytes(body.length);
    const sources = { bytes: noise, hex: Buffer.from(noise.toString("hex", 0, 1 << 16)), words: WORDS };
    for (const { offset, length, fill } of places) {
      const from = Math.floor(Math.random() * (sources[fill].length - length));
      sources[fill].copy(body, offset, from, from + length);
    }
    return body;
  };
}

function modelCall(index, blank) {
  const messages = (role) =>
    JSON.stringify([{ role, parts: [{ type: "text", content: blank(TEXT_LENGTH, "words") }] }]);
  return {
    traceId: Buffer.from(blank(16, "bytes")),
    spanId: Buffer.from(blank(8, "bytes")),
    name: "chat gpt-4o-mini",
    kind: 3,
    startTimeUnixNano: (1767225600 + index) * 1e9,
    endTimeUnixNano: (1767225601 + index) * 1e9,
    attributes: attributes({
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": "gpt-4o-mini",
      "gen_ai.response.model": "gpt-4o-mini-2024-07-18",
      "gen_ai.response.id": `chatcmpl-${blank(28, "hex")}`,
      "gen_ai.usage.input_tokens": 50 + index,
      "gen_ai.usage.output_tokens": 50,
      "server.address": "api.openai.com",
      "gen_ai.input.messages": messages("user"),
      "gen_ai.output.messages": messages("assistant"),
    }),
  };
}

function attributes(values) {
  const typed = (value) => (typeof value === "string" ? { stringValue: value } : { intValue: value });
  return Object.entries(values).map(([key, value]) => ({ key, value: typed(value) }));
}
