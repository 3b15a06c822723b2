import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText } from "../support/cli.js";
import { API_KEY, answerModel, startProvider, startServer } from "../support/servers.js";

const SHAPED = ["sk", "proj", "Zx81Qw7Lm3Np5Rt9Vb2Hj4Kd6Fg0Ys1A"].join("-");

describe("secrets", () => {
  it("keeps a key off the disk wherever it travels, and still replays with no key", async () => {
    const server = await startServer((request, response) => {
      if (request.url.startsWith("/v1")) return answerModel(request, response, () => `use ${SHAPED} or ${API_KEY} now`);
      response.writeHead(401, { "set-cookie": "sid=cookie-value" }).end(`Incorrect API key ${API_KEY}`);
    });
    const agent = agentProject(
      `${ASK} const key = process.env.OPENAI_API_KEY;
      const refused = await fetch(process.env.SERVER_URL + "/?api_key=query-value", { headers: { cookie: "sid=cookie-value" } });
      const messages = [{ role: "user", content: key + " ${SHAPED}" }, { role: "tool", tool_call_id: "1", content: await refused.text() }];
      let text = "";
      for await (const chunk of await openai.chat.completions.create({ model: "m", messages, stream: true })) text += chunk.choices[0]?.delta.content ?? "";
      console.log(text);
      await ask(text);`,
      server,
      { command: ["node", "agent.mjs", "--api-key", "flag-value"] },
    );
    expect((await agent.record()).stdout).to.equal(`use ${SHAPED} or ${API_KEY} now\n`);
    const stored = allText(`${agent.cwd}/.rewind`) + (await agent.rewind("show", "s", "1")).stdout;
    for (const secret of [API_KEY, SHAPED, SHAPED.slice(12, 18), "query-value", "cookie-value", "flag-value"]) {
      expect(stored).not.to.include(secret);
    }

    const replayed = await agent.replay();
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect(replayed.stdout).to.match(/^use __REDACTED_\w+ or __REDACTED_\w+ now\n$/);
    expect(replayed.stderr).to.include("a placeholder was served");
  });

  it("keeps the user's rules with the session, and learns of a key that is set after the start", async () => {
    const agent = agentProject(
      `${ASK} process.env.LATE_TOKEN ??= (await import("node:fs")).readFileSync("token", "utf8");
      await ask([process.env.LATE_TOKEN, process.env.CUSTOMER, "card 4111-1111"].join(" "), { user: "alice" });`,
      await startProvider(),
      { files: { token: "late-secret-value" } },
    );
    await agent.record(["--redact", "\\d{4}-\\d{4}", "--redact-key", "user", "--redact-env", "CUSTOMER"], {
      env: { CUSTOMER: "Initech" },
    });
    expect(allText(`${agent.cwd}/.rewind`)).not.to.match(/late-secret-value|Initech|4111-1111|alice/);
    agent.edit("another-secret-value", "token");
    const replayed = await agent.replay();
    expect(replayed.code, replayed.stderr).to.equal(0);
  });

  it("withholds a model key from a replay even when it is set", async () => {
    const provider = await startProvider();
    const agent = agentProject(`${ASK} await ask("a"); console.log(process.env.OPENAI_API_KEY);`, provider);
    await agent.record();
    expect((await agent.replay([], { env: provider.env })).stdout).to.match(/^__REDACTED_\w+\n$/);
  });
});
