import { vendorNamed } from "../../providers/registry.js";
import type { Vendor } from "../../providers/vendor.js";

const OPENAI = {
  sdk: "openai",
  importTypes: 'import type OpenAI from "openai";',
  declareTool: `const findOrder: OpenAI.Chat.ChatCompletionTool = {
  type: "function",
  function: {
    name: "findOrder",
    description: "Looks up an order by its id.",
    parameters: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
  },
};`,
  messageType: "OpenAI.Chat.ChatCompletionMessageParam",
  turn: `const reply = await ctx.model.create({ model, messages, tools: [findOrder] }, { site: "answer" });
    const message = reply.choices[0]?.message;
    if (!message?.tool_calls?.length) return message?.content;

    messages.push(message);
    for (const call of message.tool_calls) {
      if (call.type !== "function") continue;
      const order = await ctx.tools.findOrder(JSON.parse(call.function.arguments));
      messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(order) });
    }`,
};

const ANTHROPIC = {
  sdk: "@anthropic-ai/sdk",
  importTypes: 'import type Anthropic from "@anthropic-ai/sdk";',
  declareTool: `const findOrder: Anthropic.Tool = {
  name: "findOrder",
  description: "Looks up an order by its id.",
  input_schema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
};`,
  messageType: "Anthropic.MessageParam",
  turn: `const reply = await ctx.model.create({ model, max_tokens: 1024, messages, tools: [findOrder] }, { site: "answer" });
    const calls = reply.content.filter((block) => block.type === "tool_use");
    if (calls.length === 0) return reply.content.find((block) => block.type === "text")?.text;

    const results: Anthropic.ToolResultBlockParam[] = [];
    for (const call of calls) {
      const order = await ctx.tools.findOrder(call.input as { id: string });
      results.push({ type: "tool_result", tool_use_id: call.id, content: JSON.stringify(order) });
    }
    messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });`,
};

const PRESETS = {
  openai: { ...OPENAI, preset: "createOpenAIRewind", model: "gpt-4o-mini" },
  "openai-compatible": { ...OPENAI, preset: "createOpenAICompatibleRewind", model: "llama3.2" },
  openrouter: { ...OPENAI, preset: "createOpenRouterRewind", model: "openai/gpt-4o-mini" },
  anthropic: { ...ANTHROPIC, preset: "createAnthropicRewind", model: "claude-haiku-4-5" },
};

type StarterProvider = keyof typeof PRESETS;

export const STARTER_PROVIDERS = Object.keys(PRESETS) as StarterProvider[];

/**
 * The code, with the SDK and the environment variables that it needs.
 * It has no top-level `await`, so that it also runs as a `.ts` file of a CommonJS project.
 */
export function starterFor(provider: StarterProvider) {
  const { sdk, importTypes, declareTool, messageType, turn, preset, model } = PRESETS[provider];
  const { keyVariables, urlVariables, defaultUrl } = vendorNamed(provider) as Vendor;
  const variables = [...(defaultUrl ? [] : urlVariables.slice(0, 1)), ...keyVariables.slice(0, 1)];
  const code = `${importTypes}
import { ${preset}, defineAgent, defineHarness, defineTools, explainRewindError } from "rewind-otel";

const model = process.env.MODEL ?? "${model}";

// A tool runs while recording. On replay its recorded result is served.
const tools = defineTools({
  findOrder: async (args: { id: string }) => ({ id: args.id, status: "shipped" }),
});

${declareTool}

const harness = defineHarness(tools, async (ctx) => {
  const messages: ${messageType}[] = [{ role: "user", content: "Where is order A-17?" }];
  for (let turn = 0; turn < 5; turn++) {
    ${turn}
  }
  throw new Error("The model gave no answer in 5 turns.");
});

async function main() {
  // Recording reads ${variables.join(" and ")}. Replay needs no key and no network.
  const rewind = ${preset}();
  const agent = defineAgent({ tools, harness });

  const { id, result } = await rewind.recordRun({}, agent);
  console.log("recorded:", result);
  console.log("replayed:", await rewind.replayRun(id, agent));
  console.log("session:", id);
}

main().catch((error) => {
  console.error(explainRewindError(error));
  process.exitCode = 1;
});
`;
  return { sdk, variables, code };
}
