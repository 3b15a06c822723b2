import Anthropic from "@anthropic-ai/sdk";
import { expect } from "chai";
import OpenAI from "openai";
import { envOfClient, presetOf } from "../../dist/src/library/presets/model-source.js";
import { APIS } from "../../dist/src/providers/registry.js";

describe("the preset for a session", () => {
  for (const [id, vendor, preset] of [
    ["anthropic-messages", "openrouter", "anthropic"],
    ["openai-chat", "anthropic", "openai"],
    ["openai-chat", "openrouter", "openrouter"],
    [undefined, "anthropic", "anthropic"],
  ]) {
    it(`is ${preset} for ${id ?? "third-party spans"} served by ${vendor}`, () => {
      const steps = [{ kind: "tool" }, { kind: "model", vendor, api: APIS.find((api) => api.id === id) }];
      expect(presetOf({ steps })).to.equal(preset);
    });
  }
});

describe("the variables that a client stands for", () => {
  const options = { apiKey: "key", baseURL: "http://127.0.0.1:9" };

  it("are those of the vendors that its SDK can call, and no other's", () => {
    expect(envOfClient(new Anthropic(options))).to.eql({
      ANTHROPIC_API_KEY: "key",
      ANTHROPIC_BASE_URL: options.baseURL,
    });
    const names = ["OPENAI", "OPENROUTER", "COMPATIBLE"].flatMap((name) => [`${name}_API_KEY`, `${name}_BASE_URL`]);
    expect(envOfClient(new OpenAI(options))).to.have.all.keys(
      ...names,
      "AZURE_OPENAI_API_KEY",
      "AZURE_OPENAI_ENDPOINT",
    );
    expect(envOfClient(undefined)).to.eql({});
  });
});
