import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { startProvider } from "../support/servers.js";
import { python } from "./support/python.js";

const AGENT = `
import sys
from anthropic import Anthropic
from openai import OpenAI

openai, anthropic = OpenAI(), Anthropic()
request = dict(model="m", messages=[{"role": "user", "content": "be terse ☕"}])

print(openai.chat.completions.create(**request).choices[0].message.content)
chunks = openai.chat.completions.create(**request, stream=True)
print([chunk.choices[0].delta.content for chunk in chunks if chunk.choices])
print(openai.responses.create(model="m", input="hi").output_text)
print(anthropic.messages.create(**request, max_tokens=9).content[0].text)
with anthropic.messages.stream(**request, max_tokens=9) as stream:
    print(list(stream.text_stream))
`;

describe("the Python openai and anthropic clients", () => {
  it("record and replay through the proxy, streamed and not", async () => {
    const provider = await startProvider();
    const agent = agentProject("", provider, { files: { "agent.py": AGENT }, command: [python(), "agent.py"] });
    const { stdout, stderr } = await agent.record(["--proxy"]);
    expect(stderr).to.include("Recorded 5 steps");
    expect(stdout.trim().split("\n")).to.have.length(5);
    const { fidelity, totals } = await agent.json("inspect", "s");
    expect({ fidelity, ...totals }).to.include({ fidelity: "exact", modelCalls: 5, inputTokens: 480 });

    const replayed = await agent.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });

    agent.edit(AGENT.replace("terse", "chatty"), "agent.py");
    const drifted = await agent.replay();
    expect(drifted).to.include({ code: 3, stdout: "" });
    expect(drifted.stderr).to.include("[-terse-]{+chatty+}").and.not.include("Traceback");
    expect(provider.requests).to.have.length(5);
  });
});
