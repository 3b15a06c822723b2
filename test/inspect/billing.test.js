import { expect } from "chai";
import { agentProject, succeeded } from "../support/agent.js";
import { startServer } from "../support/servers.js";

const M = 100_000;
const chat = (model, usage, more) => [
  "/chat/completions",
  model,
  { choices: [{ finish_reason: "stop" }], usage, ...more },
];
const claude = (usage) => [
  "/messages",
  "claude-haiku-4-5",
  { content: [], stop_reason: "end_turn", usage: { input_tokens: 0, output_tokens: 0, ...usage } },
];
const flex = (model) => chat(model, { prompt_tokens: M, completion_tokens: 0 }, { service_tier: "flex" });

/** Each with its output tokens and its cost, which is worked out from the vendor's price for a million tokens. */
const CALLS = {
  "reasoning that is only in the total": [
    chat("gpt-4o-mini", { prompt_tokens: 0, completion_tokens: 10, total_tokens: M }),
    M,
    0.06,
  ],
  audio: [
    chat("gpt-audio", {
      prompt_tokens: 0,
      completion_tokens: M,
      completion_tokens_details: { audio_tokens: M },
    }),
    M,
    6.4,
  ],
  "audio with no known price": [
    chat("gpt-4o-audio-preview", {
      prompt_tokens: M,
      completion_tokens: 0,
      prompt_tokens_details: { audio_tokens: M },
    }),
    0,
    null,
  ],
  "a cheaper tier": [flex("gpt-5-mini"), 0, 0.0125],
  "a tier with no known price": [flex("gpt-4o-mini"), 0, null],
  "a cache write for five minutes": [claude({ cache_creation_input_tokens: M }), 0, 0.125],
  "a cache write for an hour": [
    claude({ cache_creation_input_tokens: M, cache_creation: { ephemeral_1h_input_tokens: M } }),
    0,
    0.2,
  ],
  "web searches": [claude({ server_tool_use: { web_search_requests: 3 } }), 0, 0.03],
  "Gemini's thoughts and audio": [
    [
      "/models/gemini-2.5-flash:generateContent",
      "",
      {
        candidates: [{ finishReason: "STOP" }],
        usageMetadata: {
          promptTokenCount: M,
          thoughtsTokenCount: M,
          promptTokensDetails: [{ modality: "AUDIO", tokenCount: M }],
        },
      },
    ],
    M,
    0.35,
  ],
  "a local model": [["/api/chat", "llama3", { done: true, prompt_eval_count: M, eval_count: 1 }], 1, 0],
};

describe("what a call is billed", () => {
  it("follows its tier, its kinds of tokens and its searches", async () => {
    const calls = Object.values(CALLS).map(([call]) => call);
    const server = await startServer((_, response, index) => response.end(JSON.stringify(calls[index][2])));
    const source = `for (const [path, model] of ${JSON.stringify(calls)})
      await (await fetch(process.env.SERVER_URL + path, { method: "POST", body: JSON.stringify({ model, messages: [], contents: [] }) })).text();`;
    const agent = agentProject(source, server);
    succeeded(await agent.record());
    const { steps } = await agent.json("inspect", "s");
    const names = Object.keys(CALLS);
    expect(steps.map(({ outputTokens, costUsd }, at) => [names[at], outputTokens, costUsd])).to.eql(
      Object.entries(CALLS).map(([name, [, ...expected]]) => [name, ...expected]),
    );
  });
});
