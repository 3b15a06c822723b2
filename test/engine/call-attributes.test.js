import { expect } from "chai";
import { bodyOf } from "../../dist/exporters/body.js";
import { withoutDerived } from "../../dist/src/conventions/gen-ai-content.js";
import { resultAttributes, spanName, standardAttributes } from "../../dist/src/engine/call-attributes.js";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";
import { sse } from "../providers/bodies.js";

function modelCall(method, url, request) {
  const body = JSON.stringify(request) ?? "";
  const { api, vendor, model } = identifyCall(method, new URL(url), body, APIS);
  const http = { method, url, headers: [] };
  return { kind: "model", name: "m", http, model: { api, vendor, requested: model }, body: bodyOf(body) };
}

function ended(call, body, outcome = "complete") {
  return resultAttributes(call, { outcome, head: { status: 200, headers: [] }, body: bodyOf(body) }, true).attributes;
}

describe("the standard attributes of our spans", () => {
  const chat = modelCall("POST", "https://localhost/v1/chat/completions", { model: "m", messages: [] });

  it("name the server with its port", () => {
    expect(standardAttributes(chat)).to.include({ "server.address": "localhost", "server.port": 443 });
    const http = { method: "GET", url: "http://[::1]:8080/" };
    expect(standardAttributes({ kind: "http", http })).to.include({ "server.address": "::1", "server.port": 8080 });
  });

  it("tell a poll from an inference", () => {
    const poll = modelCall("GET", "http://localhost/v1/responses/resp_1");
    expect(standardAttributes(poll)).to.include({ "gen_ai.operation.name": "fetch_response" });
    const reported = { kind: "model", name: "m" };
    expect([poll, chat, reported].map(spanName)).to.eql(["fetch_response", "chat m", "chat m"]);
  });

  it("count cache writes", () => {
    const usage = { prompt_tokens: 9, prompt_tokens_details: { cache_write_tokens: 4 } };
    expect(ended(chat, JSON.stringify({ usage }))).to.include({ "gen_ai.usage.cache_write.input_tokens": 4 });
  });

  it("keep the place of a choice that never finished", () => {
    const body = sse({ choices: [{ index: 0 }, { index: 1, finish_reason: "stop" }] });
    expect(ended(chat, body, "cancelled")["gen_ai.response.finish_reasons"]).to.eql(["error", "stop"]);
  });

  it("repeat a request's settings for other backends, and not in the store", () => {
    const settings = { stream: true, max_output_tokens: 5, temperature: 0, previous_response_id: "resp_1" };
    const request = { model: "m", input: "Hi", text: { format: { type: "json_object" } }, ...settings };
    const attributes = ended(modelCall("POST", "http://localhost/v1/responses", request), "");
    const derived = {
      "gen_ai.request.stream": true,
      "gen_ai.request.max_tokens": 5,
      "gen_ai.request.temperature": 0,
      "gen_ai.request.previous_response.id": "resp_1",
      "gen_ai.output.type": "json",
    };
    expect(attributes).to.include(derived);
    const stored = withoutDerived({ attributes: { ...attributes, "rewind.kind": "model" } });
    expect(stored.attributes).to.not.have.any.keys(derived);
  });
});
