import { expect } from "chai";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";
import { startSdkReader, summarise } from "../providers/sdk-reader.js";
import { countedUsage } from "../session/polled-steps.js";
import { exchangeFiles, exchangesOf, expectedReading, isModelCall, modelAsked } from "./support/exchanges.js";
import { installPackages } from "./support/packages.js";
import { responseBytes } from "./support/record-exchanges.js";
import { vendorReaders } from "./support/vendor-readers.js";

const identify = ({ method, url, body }) => identifyCall(method, new URL(url), body ?? "", APIS);

describe("providers on real traffic", () => {
  const files = exchangeFiles();
  let sdk;
  before(installPackages);
  before(async () => {
    sdk = await startSdkReader(vendorReaders);
  });
  after(() => sdk.close());

  for (const file of files) {
    it(`reads ${file} as the SDK does`, async () => {
      for (const exchange of exchangesOf(file)) {
        const { request, response } = exchange;
        const call = identify(request);
        if (!isModelCall(exchange)) {
          expect(call).to.equal(undefined);
          continue;
        }
        const { api } = call;
        const asked = api.parseRequest({ ...request, body: request.body ?? "" });
        if (request.method === "POST") {
          expect(call.model).to.equal(modelAsked(request));
          expect(asked.messages).not.to.have.length(0);
        }

        const parsed = api.parseResponse(responseBytes(response));
        const expected = await expectedReading(sdk, api.id, exchange);
        expect(parsed.error?.message).to.equal(expected.error);
        if (expected.error) continue;
        expect(parsed.error).to.equal(undefined);
        expect(summarise(parsed)).to.eql(expected);

        if (parsed.messages.length === 0) continue;
        expect(api.isWhole(responseBytes(response)) || request.body?.includes('"background":')).to.equal(true);
        for (const stream of [false, true]) {
          const rendered = api.renderResponse(parsed, { ...asked, stream, streamUsage: true });
          const again = await sdk.read(api.id, rendered);
          expect(withoutIds(again)).to.eql(withoutIds(expected));
        }
      }
    });
  }

  it("counts a resumed stream's tokens once", () => {
    const calls = exchangesOf("openai-responses-background-stream-resume.json").map(({ request, response }) => ({
      method: request.method,
      response: identify(request).api.parseResponse(Buffer.from(response.body)),
    }));
    expect(countedUsage(calls).map((usage) => usage.inputTokens)).to.eql([15, 0]);
  });
});

/** Rendering gives an id to a call that came without one. */
function withoutIds(summary) {
  const answers = summary.answers.map(({ text, calls }) => ({ text, calls: calls.map(([_id, ...call]) => call) }));
  return { ...summary, answers };
}
