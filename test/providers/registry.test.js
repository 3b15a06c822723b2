import { expect } from "chai";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";
import { wireApiOf } from "../../dist/src/providers/wire-api.js";

function identify(method, url, body, providers = APIS) {
  const call = identifyCall(method, new URL(url), body === undefined ? "" : JSON.stringify(body), providers);
  return call && [call.api.id, call.path, call.model, call.vendor];
}

describe("identifyCall", () => {
  const chat = { model: "m", messages: [] };

  it("leaves the base URL out of the path, and takes the vendor from the host", () => {
    expect(identify("post", "https://api.groq.com/openai/v1/chat/completions", chat)).to.eql([
      "openai-chat",
      "/chat/completions",
      "m",
      "groq",
    ]);
    expect(identify("POST", "http://127.0.0.1:9/gateway/v1/messages?beta=true", chat)).to.eql([
      "anthropic-messages",
      "/messages?beta=true",
      "m",
      "anthropic",
    ]);
  });

  it("matches whole labels of a host", () => {
    expect(identify("POST", "https://notgroq.com/chat/completions", chat)[3]).to.equal("openai");
  });

  it("lets an Azure deployment stand in for a missing model", () => {
    const path = "/deployments/prod/chat/completions?api-version=1";
    const url = `https://acme.openai.azure.com/openai${path}`;
    expect(identify("POST", url, { messages: [] })).to.eql(["openai-chat", path, "prod", "azure.ai.openai"]);
    expect(identify("POST", url, chat)[2]).to.equal("m");
  });

  it("knows a poll and a stored prompt, which name no model", () => {
    expect(identify("GET", "http://127.0.0.1/v1/responses/resp_1?stream=true")[1]).to.equal(
      "/responses/resp_1?stream=true",
    );
    expect(identify("POST", "http://127.0.0.1/v1/responses", { prompt: { id: "pmpt_1" } })[0]).to.equal(
      "openai-responses",
    );
  });

  for (const [what, method, path, body] of [
    ["a chat service's message", "POST", "/channels/1/messages", { content: "hi", embeds: [{ model: "m" }] }],
    ["a batch of text messages", "POST", "/sms/messages", { messages: [{ to: "1" }] }],
    ["a survey about cars", "POST", "/surveys/1/responses", { model: "Civic", rating: 5 }],
    ["a survey's answer", "GET", "/surveys/1/responses/42"],
    ["a token count", "POST", "/v1/messages/count_tokens", chat],
    ["a list of stored completions", "GET", "/v1/chat/completions"],
    ["the cancelling of a response", "POST", "/v1/responses/resp_1/cancel", {}],
    ["Ollama's own embeddings", "POST", "/api/embeddings", { model: "m", prompt: "hi" }],
  ]) {
    it(`does not take ${what} for a model call`, () => {
      expect(identify(method, `http://127.0.0.1${path}`, body)).to.equal(undefined);
    });
  }

  it("uses the providers that it is given", () => {
    const own = { api: "own", apiPath: (_method, url) => (url.pathname === "/ask" ? "/ask" : undefined) };
    expect(identify("POST", "http://127.0.0.1/ask", chat, [wireApiOf(own)])).to.eql(["own", "/ask", "m", "own"]);
    expect(identify("POST", "http://127.0.0.1/ask", chat)).to.equal(undefined);
  });
});
