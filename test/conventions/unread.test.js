import { expect } from "chai";
import {
  answerOf,
  assistant,
  genAiChat,
  genAiTool,
  sessionOf,
  span,
  stepOf,
  text,
  user,
} from "../support/third-party-spans.js";

const REQUEST = { model: "m", messages: [{ role: "user", content: "Hi" }] };
const CITED = [{ type: "url_citation", url: "https://example.com" }];
const chat = (message, choice) => ({
  id: "c",
  choices: [{ message: { role: "assistant", content: "Hello", ...message }, ...choice }],
});

/** The vocabularies that keep whatever a call returned. */
const KEEPERS = {
  OpenInference: (input, output) => ({
    "openinference.span.kind": "LLM",
    "input.value": input,
    "output.value": output,
  }),
  LangSmith: (input, output) => ({ "langsmith.span.kind": "llm", "gen_ai.prompt": input, "gen_ai.completion": output }),
  MLflow: (input, output) => ({ "mlflow.spanType": '"LLM"', "mlflow.spanInputs": input, "mlflow.spanOutputs": output }),
  GenAI: (input, output) => ({ "gen_ai.operation.name": "chat", "gen_ai.prompt": input, "gen_ai.completion": output }),
  Langfuse: (input, output) => ({
    "langfuse.observation.type": "generation",
    "langfuse.observation.input": input,
    "langfuse.observation.output": output,
  }),
};

const LOSSY = {
  audio: chat({ content: null, audio: { transcript: "Hello" } }),
  images: chat({ images: [{ image_url: { url: "data:image/png;base64,AAAA" } }] }),
  logprobs: chat({}, { logprobs: { content: [{ token: "Hello" }] } }),
  annotations: {
    id: "r",
    object: "response",
    output: [{ type: "message", content: [{ type: "output_text", text: "Hello", annotations: CITED }] }],
  },
  citations: {
    id: "m",
    type: "message",
    stop_reason: "end_turn",
    content: [{ type: "text", text: "Hello", citations: CITED }],
  },
  groundingMetadata: {
    candidates: [{ content: { parts: [{ text: "Hello" }] }, groundingMetadata: { groundingChunks: CITED } }],
  },
  sources: { role: "assistant", content: "Hello", sources: CITED },
};

describe("content that is not understood", () => {
  for (const [name, kept] of Object.entries(KEEPERS)) {
    it(`is never left out of an answer or served as text, in ${name}`, () => {
      for (const [field, output] of Object.entries(LOSSY))
        expect(stepOf(kept(REQUEST, output)).problem).to.include(`(${field})`);
      const unknown = stepOf(kept(REQUEST, { result: { reply: "Hello" } }));
      expect(unknown.problem).to.be.a("string");
      expect(answerOf(unknown)).to.equal(undefined);

      const filtered = { content_filter_results: { hate: { filtered: false } }, logprobs: null };
      const plain = stepOf(kept(REQUEST, chat({ annotations: [], audio: null }, filtered)));
      expect([plain.problem, answerOf(plain)]).to.eql([undefined, [text("Hello")]]);
    });
  }

  it("is not served for any prompt when it is the input", () => {
    expect(stepOf(genAiChat([{ ticket: "Hi" }], assistant(text("Hello")))).problem).to.include("input has a form");
    for (const name of ["OpenInference", "LangSmith", "MLflow", "GenAI"])
      expect(stepOf(KEEPERS[name]({ ticket: { body: "Hi" } }, chat())).problem).to.include("input has a form");
  });

  it("does not include a model's own JSON, where the span keeps plain text or says that JSON was asked for", () => {
    for (const attributes of [
      KEEPERS.GenAI("Hi", '{"a": 1}'),
      { ...KEEPERS.GenAI(REQUEST.messages, '{"a": 1}'), "gen_ai.output.type": "json" },
    ])
      expect(answerOf(stepOf(attributes))).to.eql([text('{"a": 1}')]);
  });

  it("includes a text part whose content is no text", () => {
    expect(stepOf(genAiChat([user("Hi")], assistant(text("Hello"), text({ value: 1 })))).problem).to.include(
      "cannot be rebuilt",
    );
  });

  it("includes what stands in for hidden content", () => {
    for (const hidden of ["<elided>", "redacted-by-litellm"]) {
      const step = stepOf(genAiChat([user(hidden)], assistant(text(hidden))));
      expect([step.rebuilt.kept.input, answerOf(step)]).to.eql([false, undefined]);
      expect(step.problem).to.include("holds no answer");
      expect(stepOf(genAiTool("find", hidden, hidden)).rebuilt.tool).to.include({
        arguments: undefined,
        hasResult: false,
      });
    }
    const answering = (part) => stepOf(genAiChat([user("Hi")], assistant(part, text("Hello")))).problem;
    expect(answering({ type: "reasoning", content: "<REDACTED>" })).to.include("leaves out the answer's reasoning");
    expect(answering(text("<inline_data: image/png, 7 bytes>"))).to.include("leaves out the answer's media");
  });

  it("is not a text of a usual limit's length, when the same source has a longer one", () => {
    const prose = (length, options) =>
      span({ "gen_ai.operation.name": "chat", "gen_ai.completion": "x".repeat(length) }, options);
    const firstProblem = (options) => sessionOf(prose(1024), prose(3333, { at: 100, ...options })).steps[0].problem;
    expect(firstProblem()).to.equal(undefined);
    for (const other of [{ scope: "other" }, { resource: { "service.name": "other" } }])
      expect(firstProblem(other)).to.include("cut at 1024");
  });
});
