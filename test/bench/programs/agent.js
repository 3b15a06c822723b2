/**
 * `node agent.js SCENARIO [in-memory | polly record|replay | nock record|replay]`: holds the conversation, then prints
 * what that cost this process.
 */
import OpenAI from "openai";
import { answer, completion, completionEvents, question, SCENARIOS } from "./conversation.js";

const [name, tool, mode] = process.argv.slice(2);
const scenario = SCENARIOS[name];
const turns = Array.from({ length: scenario.turns }, (_, turn) => ({ asked: question(turn), expected: answer(turn) }));
const rival = mode && (await import(`./${tool}.js`));
const fetch = tool === "in-memory" ? inMemoryFetch() : undefined;
// Node loads its fetch implementation on first use, which is an import like any other.
new Response("");

const before = usage();
const stopRival = await rival?.start(mode);
const openai = new OpenAI({ fetch, maxRetries: 0 });
const history = [];
for (const [turn, { asked, expected }] of turns.entries()) {
  history.push({ role: "user", content: asked });
  const content = await ask([{ role: "system", content: scenario.system(turn) }, ...scenario.history(history)], turn);
  if (content !== expected) throw new Error(`Turn ${turn} got the wrong answer.`);
  history.push({ role: "assistant", content });
}
await stopRival?.();

const after = usage();
console.log(JSON.stringify({ ...after, cpuMs: after.cpuMs - before.cpuMs }));

/** From a diagnostic report, because replay serves the recorded clocks and `process.cpuUsage()`. */
function usage() {
  process.report.excludeNetwork = true;
  const { userCpuSeconds, kernelCpuSeconds, maxRss } = process.report.getReport().resourceUsage;
  return { cpuMs: (userCpuSeconds + kernelCpuSeconds) * 1000, peakMiB: maxRss / 2 ** 20 };
}

async function ask(messages, turn) {
  const { stream } = scenario;
  const options = { headers: { "x-turn": String(turn), accept: stream ? "text/event-stream" : "application/json" } };
  const response = await openai.chat.completions.create({ model: "gpt-4o-mini", messages, stream }, options);
  if (!stream) return response.choices[0].message.content;
  let content = "";
  for await (const { choices } of response) content += choices[0].delta.content;
  return content;
}

function inMemoryFetch() {
  const bodies = turns.map((_, turn) => (scenario.stream ? completionEvents(turn) : completion(turn)));
  const headers = { "content-type": scenario.stream ? "text/event-stream" : "application/json" };
  return async () => new Response(scenario.stream ? streamOf(bodies.shift()) : bodies.shift(), { headers });
}

function streamOf(chunks) {
  const pull = (controller) => (chunks.length > 0 ? controller.enqueue(chunks.shift()) : controller.close());
  return new ReadableStream({ pull });
}
