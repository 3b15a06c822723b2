// The work behind one request. It imports no server, so `--handler` can call it on its own.
import OpenAI from "openai";
import { wrapTool } from "rewind-otel";

const SYSTEM = "You are a support agent. Answer in one sentence.";

// Stands in for a database. What a wrapped function gives is recorded, so a replay needs none.
const histories = new Map();
const loadHistory = wrapTool("loadHistory", async (conversationId) => histories.get(conversationId) ?? []);
const saveHistory = wrapTool("saveHistory", async (conversationId, history) => {
  histories.set(conversationId, history);
});

const openai = new OpenAI();

export async function handle({ conversationId, text }) {
  const history = [...(await loadHistory(conversationId)), { role: "user", content: text }];
  const messages = [{ role: "system", content: SYSTEM }, ...history];
  const reply = await openai.chat.completions.create({ model: "gpt-4o-mini", messages });
  const answer = reply.choices[0].message.content;
  await saveHistory(conversationId, [...history, { role: "assistant", content: answer }]);
  return { answer };
}
