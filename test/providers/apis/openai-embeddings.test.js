import { expect } from "chai";
import { parsersOf, text } from "../bodies.js";

describe("openai-embeddings", () => {
  const inputsOf = (input) =>
    parsersOf("openai-embeddings")
      .request({ input })
      .messages.map((message) => message.parts);

  it("gives one message for each input, be it text or tokens", () => {
    expect(inputsOf("a")).to.eql([[text("a")]]);
    expect(inputsOf(["a", "b"])).to.eql([[text("a")], [text("b")]]);
    expect(inputsOf([1, 2])).to.eql([[{ type: "other", name: "tokens", value: [1, 2] }]]);
    expect(inputsOf([[1], [2]])).to.have.length(2);
  });
});
