import { expect } from "chai";
import { refuseUnportable } from "../../dist/src/providers/conversion.js";
import { agentProject } from "../support/agent.js";
import { startProvider } from "../support/servers.js";
import { parsersOf } from "./bodies.js";

const AGENT = `
const messages = [{ role: "user", content: [{ type: "file", file: { file_id: "file-1" } }] }];
const request = { method: "POST", body: JSON.stringify({ model: "gpt-4o-mini", messages }) };
await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", request)).text();
`;

describe("input that has no neutral form", () => {
  it("is never left out of a request to another provider", async () => {
    const provider = await startProvider();
    const agent = agentProject(AGENT, provider);
    await agent.record();
    const fork = [
      "fork",
      "s",
      "0",
      "--provider",
      "anthropic",
      "--model",
      "claude-haiku-4-5",
      "--base-url",
      provider.url,
    ];
    for (const more of [[], ["--dry-run"]]) {
      const { code, stderr } = await agent.rewind(...fork, ...more);
      expect([code, stderr.includes("a part (file) that would be lost")], stderr).to.eql([2, true]);
    }
    expect(provider.requests).to.have.length(1);
  });

  it("includes compacted turns and files in results, but not what a server tool did", () => {
    const check = (api, body) => () => refuseUnportable(parsersOf(api).request(body));
    const said = (role, block) => check("anthropic-messages", { messages: [{ role, content: [block] }] });
    const uploaded = { type: "image", source: { type: "file", file_id: "file-1" } };
    expect(check("openai-responses", { input: [{ type: "compaction" }] })).to.throw("(compaction)");
    expect(said("user", { type: "tool_result", tool_use_id: "c", content: [uploaded] })).to.throw("(image)");
    expect(said("assistant", { type: "web_search_tool_result" })).to.not.throw();
  });
});
