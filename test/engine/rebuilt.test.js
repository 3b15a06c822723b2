import fs from "node:fs";
import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { chat, span, text } from "../support/imported-chat.js";

const PROMPT = [text("system", "It is 2021."), text("user", "Hi")];
const SPANS = [
  chat(0, PROMPT, text("assistant", "Grüezi, how can I help?")),
  span(1, "execute_tool find", {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "find",
    "gen_ai.tool.call.arguments": { id: 7 },
    "gen_ai.tool.call.result": { found: true },
  }),
];

const SET_UP = `import OpenAI from "openai"; import Anthropic from "@anthropic-ai/sdk";
import { wrapTool } from "rewind-otel"; import { appendFileSync, readFileSync } from "node:fs";
const system = "It is " + new Date().getFullYear() + ".", user = { role: "user", content: "Hi" };
const chat = { model: "m", messages: [{ role: "system", content: system }, user] };
const tool = (name) => wrapTool(name, async () => appendFileSync("ran", name));
`;

async function importedAgent() {
  const files = { "spans.json": JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: SPANS }] }] }) };
  const agent = agentProject("", undefined, { files });
  expect((await agent.rewind("import", "spans.json", "--id", "s")).code).to.equal(0);
  const replay = (source) => {
    agent.edit(SET_UP + source);
    return agent.replay();
  };
  return { ...agent, replay };
}

describe("rebuilt replay", () => {
  it("answers in the live request's own API, streamed or not, with the clock at the session's start", async () => {
    const agent = await importedAgent();
    for (const answer of [
      `(await new OpenAI().chat.completions.stream(chat).finalChatCompletion()).choices[0].message.content`,
      `(await new OpenAI().responses.create({ model: "m", instructions: system, input: "Hi" })).output_text`,
      `await new Anthropic().messages.stream({ model: "m", max_tokens: 9, system, messages: [user] }).finalText()`,
    ]) {
      const replayed = await agent.replay(`console.log(${answer});`);
      expect(replayed, replayed.stderr).to.include({ code: 0, stdout: "Grüezi, how can I help?\n" });
    }
  });

  it("takes another model, one more message or other tool arguments for drift", async () => {
    const agent = await importedAgent();
    const cases = {
      "$.model": `await new OpenAI().chat.completions.create({ ...chat, model: "n" });`,
      "$.messages[1]": `await new OpenAI().chat.completions.create({ ...chat, messages: [...chat.messages, { role: "assistant", content: "So" }] });`,
      "$.id": `await tool("find")({ id: 8 });`,
    };
    for (const [path, source] of Object.entries(cases)) {
      const { code, stderr } = await agent.replay(source);
      expect(code).to.equal(3);
      expect(stderr).to.include(path);
    }
  });

  it("serves a tool from its span, and runs one that has none, saying so", async () => {
    const agent = await importedAgent();
    const { code, stdout, stderr } = await agent.replay(`await new OpenAI().chat.completions.create(chat);
      console.log(await tool("find")({ id: 7 })); await tool("other")(); console.log(readFileSync("ran", "utf8"));`);
    expect([code, stdout]).to.deep.equal([0, "{ found: true }\nother\n"]);
    expect(fs.existsSync(`${agent.cwd}/ran`)).to.equal(false);
    expect(stderr).to.include("its code runs again");
  });
});
