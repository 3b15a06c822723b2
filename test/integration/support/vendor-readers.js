/** What Google's, Amazon's and Ollama's own SDKs read from a response, in the form of `summarise`. */
import { createRequire } from "node:module";
import path from "node:path";
import { productionPackages } from "./packages.js";

const sum = (...counts) => counts.reduce((total, count) => total + (count ?? 0), 0);
const all = async (stream) => {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
};

export async function vendorReaders(url) {
  const require = createRequire(path.join(await productionPackages(), "reader.js"));
  const { models } = new (require("@google/genai").GoogleGenAI)({ apiKey: "dummy", httpOptions: { baseUrl: url } });
  const bedrock = new (require("@aws-sdk/client-bedrock-runtime").BedrockRuntime)({
    endpoint: url,
    region: "us-east-1",
    credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
    requestHandler: new (require("@smithy/node-http-handler").NodeHttpHandler)(),
  });
  const ollama = new (require("ollama").Ollama)({ host: url });

  return {
    async "gemini-generate-content"(streamed) {
      const request = { model: "m", contents: "Hi" };
      const chunks = streamed
        ? await all(models.generateContentStream(request))
        : [await models.generateContent(request)];
      const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts ?? []);
      const calls = chunks.flatMap((chunk) => chunk.functionCalls ?? []).map(({ id, name, args }) => [id, name, args]);
      const { modelVersion: model, usageMetadata: usage } = chunks.at(-1);
      const input = sum(usage.promptTokenCount, usage.toolUsePromptTokenCount);
      const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
      const tokens = [input, usage.totalTokenCount - input];
      return { model, answers: [{ text, calls }], tokens, cached: usage.cachedContentTokenCount };
    },

    async "bedrock-converse"(streamed) {
      const request = { modelId: "m", messages: [] };
      const { blocks, usage } = streamed
        ? assembled(await all((await bedrock.converseStream(request)).stream))
        : await bedrock.converse(request).then(({ output, usage }) => ({ blocks: output.message.content, usage }));
      const calls = blocks.flatMap(({ toolUse: use }) => (use ? [[use.toolUseId, use.name, use.input]] : []));
      const answers = [{ text: blocks.map(({ text = "" }) => text).join(""), calls }];
      const tokens = [usage.totalTokens - usage.outputTokens, usage.outputTokens];
      return { model: undefined, answers, tokens, cached: usage.cacheReadInputTokens };
    },

    async "ollama-chat"(stream) {
      const answer = ollama.chat({ model: "m", messages: [], stream });
      const chunks = stream ? await all(answer) : [await answer];
      const { model, prompt_eval_count, eval_count } = chunks.at(-1);
      const answers = [{ text: chunks.map(({ message }) => message.content).join(""), calls: [] }];
      return { model, answers, tokens: [prompt_eval_count, eval_count], cached: undefined };
    },
  };
}

function assembled(events) {
  const blocks = [];
  for (const { contentBlockStart, contentBlockDelta } of events) {
    const { contentBlockIndex: at, start, delta } = contentBlockStart ?? contentBlockDelta ?? {};
    if (at === undefined) continue;
    blocks[at] ??= { text: "", json: "", ...start };
    blocks[at].text += delta?.text ?? "";
    blocks[at].json += delta?.toolUse?.input ?? "";
  }
  for (const { toolUse, json } of blocks.filter(Boolean)) if (toolUse) toolUse.input = JSON.parse(json);
  return { blocks: blocks.filter(Boolean), usage: events.at(-1).metadata.usage };
}
