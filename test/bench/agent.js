/** `node agent.js SCENARIO [in-memory]`: holds the conversation, then prints what that cost this process. */
import OpenAI from "openai";
import { answer, completion, question, SCENARIOS, TURNS } from "./conversation.js";

const scenario = SCENARIOS[process.argv[2]];
const turns = Array.from({ length: TURNS }, (_, turn) => ({ asked: question(turn), expected: answer(turn) }));
const openai = new OpenAI({ fetch: process.argv[3] === "in-memory" ? inMemoryFetch() : undefined });
// Node loads its fetch implementation on first use, which is an import like any other.
new Response("");

// CPU time, because a recorded agent's clocks are replayed.
const before = process.cpuUsage();
const history = [];
for (const [turn, { asked, expected }] of turns.entries()) {
  history.push({ role: "user", content: asked });
  const messages = [{ role: "system", content: scenario.system(turn) }, ...scenario.history(history)];
  const options = { headers: { "x-turn": String(turn) } };
  const { choices } = await openai.chat.completions.create({ model: "gpt-4o-mini", messages }, options);
  const { content } = choices[0].message;
  if (content !== expected) throw new Error(`Turn ${turn} got the wrong answer.`);
  history.push({ role: "assistant", content });
}

const millis = ({ user, system }) => (user + system) / 1000;
const cpu = { turnsMs: millis(process.cpuUsage(before)), processMs: millis(process.cpuUsage()) };
console.log(JSON.stringify({ ...cpu, peakMiB: process.resourceUsage().maxRSS / 1024 }));

function inMemoryFetch() {
  const bodies = turns.map((_, turn) => completion(turn));
  return async () => new Response(bodies.shift(), { headers: { "content-type": "application/json" } });
}
