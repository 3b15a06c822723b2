// A loop that writes each prompt from the last output, until a check passes.
import { createOpenAIRewind, defineHarness, runLoop } from "rewind-otel";
import { completion, scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const provider = await scriptedProvider(({ model, messages: [{ content }] }) => {
  if (content.includes("order number")) return completion(model, `Sorry, order 1042 is late. ${ticket()}`);
  return completion(model, content.includes("apology") ? "Sorry, it is late." : "It is late.");
});

function check(note) {
  const lacks = [];
  if (!/sorry/i.test(note)) lacks.push("an apology");
  if (!note.includes("1042")) lacks.push("the order number");
  return { valid: lacks.length === 0, score: -lacks.length, lacks };
}

const driver = {
  name: "refine",
  plan(task, history) {
    const last = history.at(-1);
    if (!last?.verdict) return [task];
    return [`${task}\nYour draft was: ${last.output}\nAdd ${last.verdict.lacks[0]}.`];
  },
  // "again" is our own word, so the loop goes on.
  decide: (history) => (history.at(-1).verdict?.valid ? "done" : "again"),
};

const harness = defineHarness((ctx) =>
  runLoop({
    task: "Tell the customer that order 1042 is late.",
    driver,
    async worker(content, { signal }) {
      const reply = await ctx.model.create({ model: "gpt-4o-mini", messages: [{ role: "user", content }] }, { signal });
      return reply.choices[0].message.content;
    },
    validate: check,
    maxIterations: 5,
  }),
);

const rewind = createOpenAIRewind({ ...provider.options });
const { id, result } = await rewind.recordRun({}, harness);
console.log(`recorded: ${result.winner.output}`);
provider.stop();

const { winner, iterations } = await rewind.replayRun(id, harness);
console.log(`replayed: ${winner.output}`);
for (const { index, verdict } of iterations) {
  console.log(`attempt ${index}: ${verdict.valid ? "valid" : `lacks ${verdict.lacks.join(" and ")}`}`);
}
