// The work behind one request. It imports no server, so `--handler` can call it on its own, and nothing of rewind-otel.
import { DatabaseSync } from "node:sqlite";
import { openai } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const POLICY = "Never promise money.";

const db = new DatabaseSync("support.db");
db.exec(`
  pragma journal_mode = wal;
  create table if not exists turns (id integer primary key, conversation text, messages text);
  create index if not exists turns_by_conversation on turns (conversation);
  create table if not exists refunds (order_id text, at text);
  create table if not exists orders (id text primary key, item text, delivered text);
  insert or ignore into orders values ('A-17', 'a lamp', date('now', '-12 days'));
`);
const loadTurns = db.prepare("select messages from turns where conversation = ? order by id");
const saveTurn = db.prepare("insert into turns (conversation, messages) values (?, ?)");

const order = z.object({ id: z.string() });
const tools = {
  lookupOrder: tool({
    description: "Finds an order",
    inputSchema: order,
    execute: ({ id }) => ({ ...db.prepare("select * from orders where id = ?").get(id) }),
  }),
  refund: tool({
    description: "Pays an order back",
    inputSchema: order,
    execute: ({ id }) => db.prepare("insert into refunds values (?, ?)").run(id, new Date().toISOString()).changes,
  }),
};

export function handle({ conversationId, text }) {
  const history = loadTurns.all(conversationId).flatMap(({ messages }) => JSON.parse(messages));
  const question = { role: "user", content: text };
  return streamText({
    model: openai.chat("gpt-4o-mini"),
    system: `You are a shop's support agent. ${POLICY}`,
    messages: [...history, question],
    tools,
    stopWhen: stepCountIs(5),
    onFinish({ responseMessages }) {
      saveTurn.run(conversationId, JSON.stringify([question, ...responseMessages]));
    },
  });
}
