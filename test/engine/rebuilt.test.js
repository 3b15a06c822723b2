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

async function importedAgent(spans = SPANS) {
  const files = { "spans.json": JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }) };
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

  it("answers a text completion, streamed or not", async () => {
    const agent = await importedAgent([chat(0, [text("user", "Once upon")], text("assistant", " a time, there was"))]);
    const ask = (stream) =>
      `await new OpenAI().completions.create({ model: "m", prompt: "Once upon", stream: ${stream} })`;
    for (const pieces of [`[${ask(false)}]`, ask(true)]) {
      const replayed = await agent.replay(
        `for await (const { choices } of ${pieces}) process.stdout.write(choices[0].text);`,
      );
      expect(replayed, replayed.stderr).to.include({ code: 0, stdout: " a time, there was" });
    }
  });

  it("holds a request to a prompt that was kept as one text, and to a file that was kept by its id", async () => {
    const asText = {
      "gen_ai.operation.name": "chat",
      "gen_ai.prompt": "system: It is 2021.\nuser: Hi",
      "gen_ai.completion": "Hello",
    };
    const withFile = { role: "user", parts: [{ type: "file", modality: "document", file_id: "file-1" }] };
    const file = (id) => `[{ type: "file", file: { file_id: "${id}" } }]`;
    for (const [kept, same, other] of [
      [span(0, "chat", asText), '"Hi"', '"Bye"'],
      [chat(0, [withFile], text("assistant", "Hello")), file("file-1"), file("file-2")],
    ]) {
      const agent = await importedAgent([kept]);
      const ask = (content) =>
        agent.replay(
          `await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content: ${content} }] });`,
        );
      expect([(await ask(same)).code, (await ask(other)).code]).to.eql([0, 3]);
    }
  });

  it("gives a server-side tool's block in the API that has it, and refuses it in another", async () => {
    const content = [
      { type: "server_tool_use", id: "s1", name: "web_search", input: {} },
      { type: "text", text: "Found." },
    ];
    const body = { id: "msg_1", type: "message", role: "assistant", content, stop_reason: "end_turn" };
    const agent = await importedAgent([span(0, "call", { "openinference.span.kind": "LLM", "output.value": body })]);
    const own = await agent.replay(
      `console.log((await new Anthropic().messages.create({ ...chat, max_tokens: 9 })).content[0].type);`,
    );
    expect(own).to.include({ code: 0, stdout: "server_tool_use\n" });
    const other = await agent.replay("await new OpenAI().chat.completions.create(chat);");
    expect(other.code).to.equal(3);
    expect(other.stderr).to.include("(server_tool_use) that cannot be rebuilt in the openai-chat API");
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
