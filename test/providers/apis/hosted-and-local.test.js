import { expect } from "chai";
import { APIS, identifyCall, VENDORS } from "../../../dist/src/providers/registry.js";
import { addressAt } from "../../../dist/src/providers/vendor.js";
import { bytesOf } from "../../../dist/src/providers/wire-api.js";

const messages = [{ role: "user", content: "Hi" }];
const contents = [{ parts: [{ text: "Hi" }] }];
const identify = (url, body) => identifyCall("POST", new URL(url, "http://127.0.0.1"), JSON.stringify(body), APIS);
const VERTEX = "/v1/projects/p/locations/global/publishers";

describe("Gemini, Bedrock and Ollama", () => {
  // biome-ignore format: a table
  const CALLS = [
    ["/v1beta/models/g:streamGenerateContent", { contents }, "gemini-generate-content g gcp.gemini"],
    [`${VERTEX}/google/models/g:streamGenerateContent?alt=sse`, { contents }, "gemini-generate-content g gcp.vertex_ai"],
    [`${VERTEX}/anthropic/models/claude@1:streamRawPredict`, { messages }, "vertex-anthropic claude@1 gcp.vertex_ai"],
    ["/model/arn%3Aaws%3Abedrock%3A%3A1%3Aprofile%2Fx/converse-stream", { messages: [{ role: "user", content: [{ text: "Hi" }] }] }, "bedrock-converse arn:aws:bedrock::1:profile/x aws.bedrock"],
    ["/model/anthropic.c:0/invoke-with-response-stream", { messages }, "bedrock-invoke-anthropic anthropic.c:0 aws.bedrock"],
    ["/model/amazon.nova-x/invoke-with-response-stream", { messages: [{ role: "user", content: [{ text: "Hi" }] }] }, "bedrock-invoke-nova amazon.nova-x aws.bedrock"],
    ["/model/openai.gpt-oss/invoke-with-response-stream", { messages }, "bedrock-invoke-chat openai.gpt-oss aws.bedrock"],
    ["/model/meta.llama3/invoke-with-response-stream", { prompt: "Hi" }, "bedrock-invoke-text meta.llama3 aws.bedrock"],
    ["/api/chat", { model: "l", messages }, "ollama-chat l ollama"],
    ["/api/generate", { model: "l", prompt: "Hi" }, "ollama-generate l ollama"],
  ];
  for (const [url, body, expected] of CALLS) {
    it(`knows, edits and answers ${url}`, () => {
      const { api, model, vendor } = identify(url, body);
      expect(`${api.id} ${model} ${vendor}`).to.equal(expected);
      const edit = { model: "a/b:1", maxTokens: 7, messages: [{ op: "set", index: 0, text: "Bye" }] };
      const asked = api.parseRequest(api.editRequest({ method: "POST", url, body: JSON.stringify(body) }, edit));
      expect([asked.model, asked.maxTokens, asked.messages[0].parts[0].content]).to.eql(["a/b:1", 7, "Bye"]);

      const answer = {
        role: "assistant",
        parts: [{ type: "text", content: "Grüße aus 東京, zwanzig Mal." }],
        finish_reason: "length",
      };
      const response = { messages: [answer], usage: { inputTokens: 3, outputTokens: 2 } };
      for (const stream of [false, true]) {
        const bytes = bytesOf(api.renderResponse(response, { ...asked, stream }));
        expect(api.parseResponse(bytes)).to.deep.include(response);
        expect([api.isWhole(bytes), api.isWhole(bytes.subarray(0, -9))]).to.eql([true, false]);
      }
    });
  }

  it("leaves an app's own routes of the same name as plain HTTP", () => {
    expect(identify("/api/chat", { id: "c", model: "m", messages })).to.equal(undefined);
    expect(identify("/api/chat", { model: "m", messages: [{ parts: [] }] })).to.equal(undefined);
    expect(identify("/api/generate", { model: "m", prompt: "A cat", width: 512 })).to.equal(undefined);
    expect(identify("/model/stability.sd3/invoke", { prompt: "A cat" })).to.equal(undefined);
  });

  it("refuses a system prompt that the model would not be shown", () => {
    const edit = (url, body) => () =>
      identify(url, body).api.editRequest({ url, body: JSON.stringify(body) }, { system: "New" });
    expect(edit("/api/generate", { model: "l", prompt: "Hi", raw: true })).to.throw("raw");
    expect(edit("/models/g:generateContent", { contents, cachedContent: "c" })).to.throw("cached content");
    expect(edit("/model/meta.llama3/invoke", { prompt: "Hi" })).to.throw("one text");
  });

  it("finds each vendor's address from the forms of base URL that its SDKs take", () => {
    const at = (name, ...rest) =>
      addressAt(
        VENDORS.find((vendor) => vendor.name === name),
        ...rest,
      );
    const call = "/models/g:generateContent";
    expect(at("gemini", "http://h/", call, {})).to.equal(`http://h/v1beta${call}`);
    expect(at("gemini", "http://h/v1", call, {})).to.equal(`http://h/v1${call}`);
    expect(at("vertex", "http://h", call, { GOOGLE_CLOUD_PROJECT: "p" })).to.equal(`http://h${VERTEX}/google${call}`);
    expect(at("vertex", "http://h", call, {}, `http://o${VERTEX}/google${call}`)).to.equal(
      `http://h${VERTEX}/google${call}`,
    );
    expect(at("azure", "http://h/openai/v1/", "/responses", {})).to.equal("http://h/openai/v1/responses");
    expect(at("azure", "http://h/v1", "/responses", {})).to.equal("http://h/v1/responses");
    const { expandUrl } = VENDORS.find(({ name }) => name === "ollama");
    expect(["0.0.0.0", ":8", "box", "https://box"].map(expandUrl)).to.eql([
      "http://127.0.0.1:11434",
      "http://127.0.0.1:8",
      "http://box:11434",
      "https://box",
    ]);
  });
});
