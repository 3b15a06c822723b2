import fs from "node:fs";
import { corpusPath } from "./corpus.js";
import { responseBytes } from "./record-exchanges.js";

/** Streams that the SDK's accumulators get wrong, by file and position. The values were read from the files. */
const EXPECTED = {
  // The SDK adds the thinking blocks to the text as "[object Object]".
  "mistral-thinking-array-content-stream.json 0": (body) =>
    said("magistral-medium-latest", plainDeltas(body), [10, 232]),
  // A moderation chunk follows the usage, and the SDK lets its null replace the counts.
  "openai-chat-moderation-stream.json 0": () => said("gpt-5-2025-08-07", "Paris.", [13, 11], 0),
  // The SDK needs a stream's first event.
  "openai-responses-background-stream-resume.json 1": () => said("gpt-4o-2024-08-06", "2 + 2 equals 4.", [15, 9], 0),
};

const said = (model, text, tokens, cached) => ({ model, answers: [{ text, calls: [] }], tokens, cached });
const plainDeltas = (body) =>
  [...body.matchAll(/"content":("(?:[^"\\]|\\.)*")/g)].map((match) => JSON.parse(match[1])).join("");

export function exchangeFiles() {
  return fs.readdirSync(corpusPath("exchanges")).filter((file) => file.endsWith(".json"));
}

export function exchangesOf(file) {
  const { exchanges } = JSON.parse(fs.readFileSync(corpusPath("exchanges", file), "utf8"));
  return exchanges.map((exchange, index) => ({ ...exchange, file, index }));
}

export const isModelCall = ({ request }) => !request.url.includes("/count_tokens");

/** The model that a request names, in its body or else in its URL. */
export const modelAsked = ({ url, body }) =>
  JSON.parse(body).model ?? decodeURIComponent(/\/models?\/([^/:]+)/.exec(url)[1]);

/** What a response says, according to the real SDK behind `sdk`: a summary, or `{ error }` with the API's message. */
export async function expectedReading(sdk, api, { file, index, response }) {
  const known = EXPECTED[`${file} ${index}`];
  if (known) return known(response.body);
  const served = {
    status: response.status,
    contentType: response.headers["content-type"],
    chunks: [responseBytes(response)],
  };
  return sdk.read(api, served).catch((error) => {
    const message = (error.error?.error ?? error.error)?.message;
    if (typeof message !== "string") throw error;
    return { error: message };
  });
}
