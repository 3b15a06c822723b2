import {
  type Context,
  createRewind,
  defineAgent,
  defineHarness,
  defineTools,
  startRecording,
  withSite,
  wrapTool,
} from "rewind-otel";
import "rewind-otel/register";
import { assertReplay, withRecording } from "rewind-otel/testing";
import { exact } from "./exact.js";

const tools = defineTools({
  findOrder: async (args: { id: string }) => ({ id: args.id, cents: 100 }),
  add: (a: number, b: number) => a + b,
  async *lines() {
    yield "one";
  },
});

const harness = defineHarness(tools, async (ctx) => {
  const order = await ctx.tools.findOrder({ id: ctx.uuid() });
  exact<{ id: string; cents: number }>()(order);
  exact<number>()(ctx.tools.add(ctx.clock(), ctx.random()));
  exact<string | undefined>()(ctx.env("HOME"));
  for await (const line of ctx.tools.lines()) exact<string>()(line);
  // @ts-expect-error: no such tool
  ctx.tools.findOrders({ id: "o-1" });
  // @ts-expect-error: a wrong argument
  ctx.tools.findOrder({ id: 1 });
  return order.cents;
});

const agent = defineAgent({ tools, harness });
const rewind = createRewind({ store: ".rewind" });
exact<number>()((await rewind.recordRun({ id: "first" }, agent)).result);
exact<number>()(await rewind.replayRun("first", agent));
exact<number>()(await rewind.replayRun("first", harness));
exact<number>()(await (await rewind.replay("first")).run(agent));
exact<number>()(await assertReplay("first", agent));
exact<number>()(await assertReplay("first", agent, { rewind }));
exact<number>()(await withRecording("name", async () => 1 + 1));
// @ts-expect-error: the harness needs tools that are not here
defineAgent({ tools: { add: tools.add }, harness });
// @ts-expect-error: a tool is a function
defineTools({ findOrder: "no" });

// A harness written in place has the preset's tools and the input's type.
await createRewind({ tools }).recordRun({ input: { order: "o-1" } }, async (ctx) => {
  exact<{ order: string }>()(ctx.input);
  // @ts-expect-error: no such tool
  ctx.tools.refund();
  return ctx.tools.findOrder({ id: ctx.input.order });
});

// One defined apart says what input it takes.
const asking = defineHarness(tools, (ctx: Context<typeof tools, unknown, { order: string }>) => ctx.input.order);
exact<string>()((await rewind.recordRun({ input: { order: "o-1" } }, defineAgent({ tools, harness: asking }))).result);
// @ts-expect-error: a wrong input
await rewind.recordRun({ input: { order: 1 } }, defineAgent({ tools, harness: asking }));
// @ts-expect-error: a wrong input
await rewind.recordRun({ input: "o-1" }, asking);

const sendEmail = wrapTool("sendEmail", async (args: { to: string }) => args.to.length);
exact<number>()(await withSite("triage", () => sendEmail({ to: "a" })));
// @ts-expect-error: a wrong argument
sendEmail({ from: "a" });
exact<string>()(startRecording({ id: "process" }).path);

// A module that exports these can have declarations of its own.
export { agent, harness, rewind, tools };
