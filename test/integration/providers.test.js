import { readdirSync, readFileSync } from "node:fs";
import { expect } from "chai";
import { countedUsage } from "../../dist/src/providers/counted-usage.js";
import { identifyCall } from "../../dist/src/providers/registry.js";
import { startSdkReader, summarise } from "../providers/sdk-reader.js";

const FOLDER = new URL("../../../shared/corpus/exchanges/", import.meta.url);
const OTHER_APIS = /^(bedrock-|gemini-stream-|ollama-native-)/;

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

const exchangesOf = (file) => JSON.parse(readFileSync(new URL(file, FOLDER), "utf8")).exchanges;
const identify = ({ method, url, body }) => identifyCall(method, new URL(url), body ?? "");

describe("providers on real traffic", () => {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith(".json"));
  let sdk;
  before(async () => {
    sdk = await startSdkReader();
  });
  after(() => sdk.close());

  for (const file of files.filter((name) => OTHER_APIS.test(name))) {
    it(`does not identify ${file}`, () => {
      for (const { request } of exchangesOf(file)) expect(identify(request)).to.equal(undefined);
    });
  }

  for (const file of files.filter((name) => !OTHER_APIS.test(name))) {
    it(`reads ${file} as the SDK does`, async () => {
      for (const [index, { request, response }] of exchangesOf(file).entries()) {
        const call = identify(request);
        if (request.url.includes("/count_tokens")) {
          expect(call).to.equal(undefined);
          continue;
        }
        const { provider } = call;
        const asked = provider.parseRequest(request.body ?? "");
        if (request.method === "POST") {
          expect(call.model).to.equal(JSON.parse(request.body).model);
          expect(asked.messages).not.to.have.length(0);
        }

        const parsed = provider.parseResponse(response.body);
        const served = {
          status: response.status,
          contentType: response.headers["content-type"],
          chunks: [response.body],
        };
        const expected =
          EXPECTED[`${file} ${index}`]?.(response.body) ??
          (await sdk.read(provider.api, served).catch((error) => error));
        if (expected instanceof Error) {
          expect(parsed.error?.message, expected.message)
            .to.be.a("string")
            .and.equal((expected.error?.error ?? expected.error)?.message);
          continue;
        }
        expect(parsed.error).to.equal(undefined);
        expect(summarise(parsed)).to.eql(expected);

        if (parsed.messages.length === 0) continue;
        for (const stream of [false, true]) {
          const rendered = provider.renderResponse(parsed, { ...asked, stream, streamUsage: true });
          const again = await sdk.read(provider.api, rendered);
          expect(withoutIds(again)).to.eql(withoutIds(expected));
        }
      }
    });
  }

  it("counts a resumed stream's tokens once", () => {
    const calls = exchangesOf("openai-responses-background-stream-resume.json").map(({ request, response }) => ({
      method: request.method,
      response: identify(request).provider.parseResponse(response.body),
    }));
    expect(countedUsage(calls).map((usage) => usage.inputTokens)).to.eql([15, undefined]);
  });
});

/** Rendering gives an id to a call that came without one. */
function withoutIds(summary) {
  const answers = summary.answers.map(({ text, calls }) => ({ text, calls: calls.map(([_id, ...call]) => call) }));
  return { ...summary, answers };
}
