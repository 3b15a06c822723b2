import { expect } from "chai";
import { roundTrip, succeeded } from "../../support/agent.js";
import { startProvider } from "../../support/servers.js";

const AGENT = `import OpenAI from "openai";
const ask = (more) => new OpenAI().completions.create({ model: "gpt-3.5-turbo-instruct", prompt: "Once upon", ...more });
console.log((await ask()).choices[0].text);
let text = "";
for await (const { choices } of await ask({ stream: true })) text += choices[0].text;
console.log(text);
await ask({ prompt: ["A batch", "of two"] });`;

describe("OpenAI's text completions", () => {
  it("are model steps that replay and fork, unless the prompt is a batch", async () => {
    const provider = await startProvider();
    const { agent, stdout } = await roundTrip(AGENT, provider);
    const { steps, totals } = await agent.json("inspect", "s");
    expect(steps.map(({ kind }) => kind)).to.eql(["model", "model", "http"]);
    expect(totals).to.include({ inputTokens: 240, outputTokens: 60 });
    expect((await agent.json("show", "s", "1")).response.messages[0].parts[0].content).to.equal(stdout.split("\n")[1]);

    const forked = succeeded(await agent.fork(["1", "--set-message", "0", "Twice upon", "--tool-miss", "live"]));
    expect(forked.split("\n")[1]).to.include("You said Twice upon");
    expect(JSON.parse(provider.requests[3].body)).to.include({ prompt: "Twice upon", stream: true });
  });
});
