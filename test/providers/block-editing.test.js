import { expect } from "chai";
import { editBlock } from "../../dist/src/providers/block-editing.js";
import { APIS } from "../../dist/src/providers/registry.js";
import { text } from "./bodies.js";

const PICTURE = { type: "blob", modality: "image", mime_type: "image/png", content: "AAAA" };

for (const id of [
  "openai-chat",
  "openai-responses",
  "anthropic-messages",
  "gemini-generate-content",
  "bedrock-converse",
]) {
  describe(`editing one block in ${id}`, () => {
    const api = APIS.find((one) => one.id === id);
    const rendered = (...parts) => {
      const messages = [
        { role: "system", parts: [text("same")] },
        { role: "user", parts },
      ];
      const { path, body } = api.renderRequest({ model: "same", stream: false, tools: [], maxTokens: 9, messages });
      return { method: "POST", url: `http://127.0.0.1/v1${path}`, body };
    };
    const request = () => rendered(text("same"), PICTURE, text("same"));
    const edited = (block, text) => editBlock(api, request(), { index: 1, block, text });

    it("leaves the image, and the same text elsewhere, as they were", () => {
      expect(edited(0, "new")).to.eql(rendered(text("new"), PICTURE, text("same")));
      expect(edited(1, "new")).to.eql(rendered(text("same"), PICTURE, text("new")));
    });

    it("takes out a block that is emptied, and refuses one that is not there", () => {
      expect(edited(0, "")).to.eql(rendered(PICTURE, text("same")));
      expect(edited(1, "")).to.eql(rendered(text("same"), PICTURE));
      expect(() => edited(2, "new")).to.throw("has 2 text blocks");
    });
  });
}

describe("editing one block of a tool's result", () => {
  const api = APIS.find(({ id }) => id === "anthropic-messages");
  const request = (...texts) => {
    const result = { type: "tool_result", tool_use_id: "c", content: texts.map((text) => ({ type: "text", text })) };
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: [result] }] });
    return { method: "POST", url: "http://127.0.0.1/v1/messages", body };
  };

  it("keeps its texts apart", () => {
    const edited = (block, text) => editBlock(api, request("one", "two"), { index: 0, block, text });
    expect([edited(1, "2"), edited(0, "")]).to.eql([request("one", "2"), request("two")]);
  });
});
