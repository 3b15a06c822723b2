import OpenAI from "openai";
import {
  createOpenAICompatibleRewind,
  createOpenAIRewind,
  createOpenRouterRewind,
  defineAgent,
  defineHarness,
  defineTools,
} from "rewind-otel";
import { exact } from "./exact.js";

const orders = new Map<string, { cents: number }>();
const tools = defineTools({ findOrder: async (args: { id: string }) => orders.get(args.id) });
const harness = defineHarness(tools, async (ctx) => {
  const order = await ctx.tools.findOrder({ id: "o-1" });
  const messages = [{ role: "user" as const, content: `${ctx.uuid()} ${JSON.stringify(order)}` }];
  return ctx.model.create({ model: "gpt-4o-mini", messages }, { site: "triage" });
});
const agent = defineAgent({ tools, harness });
const rewind = createOpenAIRewind({ store: ".rewind" });
exact<OpenAI.Chat.ChatCompletion>()((await rewind.recordRun({ id: "first" }, agent)).result);
exact<OpenAI.Chat.ChatCompletion>()(await rewind.replayRun("first", agent));

const messages = [{ role: "user" as const, content: "Hi" }];
defineHarness(async (ctx) => {
  exact<OpenAI.Chat.ChatCompletion>()(await ctx.model.create({ model: "gpt-4o", max_tokens: 9, messages }));
  exact<OpenAI.Responses.Response>()(await ctx.model.create({ model: "gpt-4o", input: "Hi" }));
  exact<AsyncIterable<OpenAI.Chat.ChatCompletionChunk>>()(ctx.model.stream({ model: "gpt-4o", messages }));
  // @ts-expect-error: no such role
  ctx.model.create({ model: "gpt-4o", messages: [{ role: "robot", content: "Hi" }] });
});

await createOpenAICompatibleRewind({ client: new OpenAI() }).recordRun({}, async (ctx) => {
  exact<OpenAI.Chat.ChatCompletion>()(await ctx.model.create({ model: "claude-x", max_tokens: 9, messages }));
  exact<AsyncIterable<OpenAI.Responses.ResponseStreamEvent>>()(ctx.model.stream({ model: "m", input: "Hi" }));
  // @ts-expect-error: streams come from stream()
  ctx.model.create({ model: "m", messages, stream: true });
  // @ts-expect-error: only OpenRouter has fallbacks
  ctx.model.create({ model: "m", models: ["n"], messages });
});

export const router = createOpenRouterRewind();
await router.recordRun({}, async (ctx) => {
  const routed = await ctx.model.create({ model: "a/m", models: ["b/n"], provider: { sort: "price" }, messages });
  exact<OpenAI.Chat.ChatCompletion>()(routed);
});

export { agent, harness, rewind };
