import Anthropic from "@anthropic-ai/sdk";
import { createAnthropicRewind, defineHarness } from "rewind-otel";
import { exact } from "./exact.js";

const messages = [{ role: "user" as const, content: "Hi" }];
const rewind = createAnthropicRewind({ client: new Anthropic() });

const harness = defineHarness(async (ctx) => {
  const events = ctx.model.stream({ model: "claude-haiku-4-5", max_tokens: 9, messages });
  exact<AsyncIterable<Anthropic.RawMessageStreamEvent>>()(events);
  return ctx.model.create({ model: "claude-haiku-4-5", max_tokens: 9, messages });
});
exact<Anthropic.Message>()(await rewind.replayRun("first", harness));

// With a model that is known only at run time, Anthropic's own fields tell the API.
declare const model: string;
declare const history: Anthropic.MessageParam[];
defineHarness(async (ctx) => {
  exact<Anthropic.Message>()(await ctx.model.create({ model, max_tokens: 9, system: "Be brief.", messages }));
  exact<Anthropic.Message>()(await ctx.model.create({ model, max_tokens: 9, messages: history }));
  // @ts-expect-error: no such role
  ctx.model.create({ model, max_tokens: 9, messages: [{ role: "robot", content: "Hi" }] });
});

await rewind.recordRun({}, async (ctx) => {
  exact<Anthropic.Message>()(await ctx.model.create({ model, max_tokens: 9, messages }));
  // @ts-expect-error: max_tokens is required
  ctx.model.create({ model, messages });
});

export { harness, rewind };
