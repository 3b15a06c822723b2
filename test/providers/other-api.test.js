import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { rewindInProcess } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

const TO_ANTHROPIC = ["--provider", "anthropic", "--model", "claude-haiku-4-5"];
const TO_OPENAI = ["--provider", "openai", "--model", "gpt-4o-mini"];
const messages = [{ role: "user", content: "Go." }];

/** Records one request, and forks it with the agent, which prints the body of the answer. */
async function forked(path, body, flags, answer) {
  const provider = await startProvider(answer);
  const request = { method: "POST", body: JSON.stringify({ model: "m", ...body }) };
  const source = `console.log(await (await fetch(process.env.OPENAI_BASE_URL + "${path}", ${JSON.stringify(request)})).text());`;
  const agent = agentProject(source, provider);
  await agent.record();
  const result = await rewindInProcess(["fork", "s", "0", ...flags, "--", "node", "agent.mjs"], {
    cwd: agent.cwd,
    env: provider.env,
  });
  return { ...result, agent, sent: provider.requests.slice(1).map(({ body }) => JSON.parse(body)) };
}

describe("a fork to another API", () => {
  const runsOn = () => [
    { type: "text", content: "Action: look\nObservation: made up\nEnd" },
    { type: "tool_call", id: "c", name: "look", arguments: {} },
  ];

  it("ends the answer at the earliest of Chat Completions' stop sequences, and replays it so", async () => {
    const body = { messages, stop: ["End", "\nObservation:"] };
    const { stdout, stderr, agent } = await forked("/chat/completions", body, TO_ANTHROPIC, runsOn);
    const [{ message, finish_reason }] = JSON.parse(stdout || stderr).choices;
    expect([message.content, message.tool_calls, finish_reason]).to.eql(["Action: look", undefined, "stop"]);
    expect(await agent.rewind("replay", "latest-fork", "--", "node", "agent.mjs")).to.include({ code: 0, stdout });
  });

  it("does the same for Anthropic's", async () => {
    const body = { messages, max_tokens: 9, stop_sequences: ["\n"] };
    const { stdout, stderr } = await forked("/messages", body, TO_OPENAI, runsOn);
    expect(JSON.parse(stdout || stderr).content).to.eql([{ type: "text", text: "Action: look" }]);
  });

  const chatTool = (name) => ({ type: "function", function: { name } });
  const responsesTool = (name) => ({ type: "function", name });
  const ALLOWED = {
    "/chat/completions": {
      messages,
      tools: ["read", "erase"].map(chatTool),
      tool_choice: { type: "allowed_tools", allowed_tools: { mode: "required", tools: [chatTool("read")] } },
    },
    "/responses": {
      input: "Go.",
      tools: ["read", "erase"].map(responsesTool),
      tool_choice: { type: "allowed_tools", mode: "required", tools: [responsesTool("read")] },
    },
  };
  for (const [path, body] of Object.entries(ALLOWED)) {
    it(`offers only the allowed tools of ${path}, as its dry run says`, async () => {
      const { sent, stderr, agent } = await forked(path, body, TO_ANTHROPIC);
      expect([sent[0]?.tools.map(({ name }) => name), sent[0]?.tool_choice], stderr).to.eql([
        ["read"],
        { type: "any" },
      ]);
      expect([(await agent.json("fork", "s", "0", ...TO_ANTHROPIC, "--dry-run")).request]).to.eql(sent);
    });
  }

  it("is refused when the provider keeps the prompt", async () => {
    const { code, stderr, sent } = await forked("/responses", { input: "Go.", prompt: { id: "p-1" } }, TO_ANTHROPIC);
    expect([code, sent], stderr).to.eql([2, []]);
    expect(stderr).to.include("keeps this request's prompt");
  });
});
