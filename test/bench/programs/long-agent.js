/** `node long-agent.js TURNS`: one growing conversation with a date in its prompt, and then a tool that writes a file. */
import fs from "node:fs";
import { wrapTool } from "../../../dist/index.js";
import { question, SYSTEM } from "./conversation.js";

const messages = [{ role: "system", content: `It is ${process.env.TODAY}. ${SYSTEM}` }];
for (let turn = 0; turn < Number(process.argv[2]); turn++) {
  messages.push({ role: "user", content: question(turn, 128) });
  const headers = { "x-turn": String(turn % 500) };
  const body = JSON.stringify({ model: "gpt-4o-mini", messages });
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", headers, body });
  const { content } = (await response.json()).choices[0].message;
  messages.push({ role: "assistant", content: content.slice(0, 128) });
}
await wrapTool("save", async (text) => fs.writeFileSync("answer.txt", text))(messages.at(-1).content);
