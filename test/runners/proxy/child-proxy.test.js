import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { Channel } from "../../../dist/src/runners/command/channel.js";
import { pidsWithVariable } from "../../../dist/src/runners/command/process-tree.js";
import { readRoutes, writeAddress } from "../../../dist/src/runners/proxy/child-routes.js";
import { variablesInsideStep } from "../../../dist/src/runners/proxy/child-variables.js";
import { agentProject } from "../../support/agent.js";
import { allText, project, rewind, rewindInProcess, tempDir } from "../../support/cli.js";
import { answerModel, nonce, startProvider, startServer } from "../../support/servers.js";

/** `ask(text)` is a shell command that calls the model as an SDK would, and `sh(command, env)` runs one. */
const CURL = `import { execSync, spawn } from "node:child_process";
const body = (content) => JSON.stringify({ model: "claude-sonnet-4-5", max_tokens: 9, messages: [{ role: "user", content }] });
const ask = (text, base = "$ANTHROPIC_BASE_URL") =>
  \`curl -s \${base}/v1/messages -H "authorization: Bearer $ANTHROPIC_AUTH_TOKEN" -d '\${body(text)}'\`;
const sh = (command, env) => String(execSync(command, { env: { ...process.env, ...env } }));
`;
const TOKEN = "gateway-token-0123456789";

describe("the model calls of a command", () => {
  it("are steps inside it, are never made again, and can be forked one at a time", async () => {
    const server = await startServer((request, response) =>
      request.url === "/v1/models" ? response.end(request.body) : answerModel(request, response),
    );
    const other = await startProvider();
    const source = `${CURL}
      console.log(sh(ask("one") + " --http2; " + ask("two") + "; curl -s $ANTHROPIC_BASE_URL/v1/models -d passed"));
      const LATE_SECRET = "set-by-the" + "-agent-itself";
      console.log(sh(ask("'$LATE_SECRET'") + " >/dev/null", { LATE_SECRET, ANTHROPIC_BASE_URL: "${other.url}/gateway" }));
      console.log(sh(ask("host only", "$(echo $ANTHROPIC_BASE_URL | cut -d/ -f1-3)").replace("/messages", "/chat/completions")));
      console.log(sh("node inner.mjs | cat"));`;
    const inner = `import OpenAI from "openai";
      console.log((await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content: "inner" }] })).id);`;
    const agent = agentProject(source, server, { files: { "inner.mjs": inner } });
    const env = { ANTHROPIC_AUTH_TOKEN: TOKEN };
    const recorded = await agent.record([], { env });
    expect(recorded.stdout).to.include("You said two").and.include("passed");
    expect(server.requests[0].headers.authorization).to.equal(`Bearer ${TOKEN}`);
    expect(other.requests.map(({ url }) => url)).to.eql(["/gateway/v1/messages"]);
    expect(allText(`${agent.cwd}/.rewind`))
      .not.to.include(TOKEN)
      .and.not.include("set-by-the-agent-itself");

    const placesIn = async (id) => (await agent.json("inspect", id)).steps.map(({ kind, within }) => within ?? kind);
    expect(await placesIn("s")).to.eql(["process", 0, 0, "process", 3, "process", 5, "process", 7]);
    const sent = server.requests.length;
    const replayed = await agent.replay();
    expect(replayed.code, replayed.stderr).to.equal(0);

    const options = { cwd: agent.cwd, env: { ...server.keyless, ...env } };
    const fork = ["fork", "s", "2", "--id", "f", "--append-user", "again"];
    const refused = await rewindInProcess([...fork, "--", "node", "agent.mjs"], options);
    expect(refused).to.include({ code: 2, stdout: "" });
    expect(server.requests).to.have.length(sent);
    const forked = await rewindInProcess(fork, options);
    expect(forked.stdout, forked.stderr).to.include("You said again");
    expect(server.requests.at(-1).headers).to.include({ authorization: `Bearer ${TOKEN}` });
    expect(await placesIn("f")).to.eql(["process", 0, 0]);
    const { stdout } = await rewindInProcess(["replay", "f", "--", "node", "agent.mjs"], options);
    expect(stdout).to.include("You said one");
  });

  it("still reach the provider after the run has ended", async () => {
    const server = await startProvider();
    const folder = tempDir();
    const wait = `until [ -e ${folder}/go ]; do sleep 0.05; done; `;
    const source = `${CURL}
      spawn("sh", ["-c", ${JSON.stringify(wait)} + ask("late") + " > ${folder}/answer"], { detached: true, stdio: "ignore" }).unref();`;
    const env = { MARK: nonce() };
    const { cwd } = agentProject(source, server);
    await rewind(["record", "--", "node", "agent.mjs"], { cwd, env: { ...server.env, ...env } });
    fs.writeFileSync(path.join(folder, "go"), "");
    while (pidsWithVariable(env.MARK).length > 0) await sleep(20);
    expect(fs.readFileSync(path.join(folder, "answer"), "utf8")).to.include("You said late");
  });

  describe("go to the proxy", () => {
    const cwd = project({ "own/.env": "export OPENAI_BASE_URL=http://127.0.0.1:9", "key/.env": "OPENAI_API_KEY=k" });
    const GATEWAY = { OPENAI_BASE_URL: "http://127.0.0.1:8/v1/" };
    const KEY = { OPENAI_API_KEY: "k" };
    const CASES = {
      "with a base URL": [{ env: GATEWAY }, "http://127.0.0.1:8/v1/"],
      "with a key": [{ env: KEY }, "https://api.openai.com/v1"],
      "with a key in a file": [{ cwd: `${cwd}/key` }, "https://api.openai.com/v1"],
      "with a token": [{ env: { ANTHROPIC_AUTH_TOKEN: "t" } }, "https://api.anthropic.com"],
      "with a proxy that it would not use": [
        { env: { ...GATEWAY, http_proxy: "p", NO_PROXY: "a,127.0.0.1" } },
        "http://127.0.0.1:8/v1/",
      ],
      "not with no sign of a client": [{}],
      "not with a base URL in a file": [{ env: KEY, cwd: `${cwd}/own/below` }],
      "not with a password in the URL": [{ env: { OPENAI_BASE_URL: "http://a:b@127.0.0.1:8" } }],
      "not with a proxy of its own": [{ env: { ...KEY, HTTPS_PROXY: "p" } }],
      "not in a container": [{ env: KEY, words: ["sh", "-c", "docker run -e OPENAI_BASE_URL app"] }],
    };
    for (const [name, [child, upstream]] of Object.entries(CASES)) {
      it(name, () => {
        const channel = Channel.create();
        channel.writePlan({});
        writeAddress(channel.folder, { origin: "http://127.0.0.1:7", knownValues: [] });
        const added = variablesInsideStep(channel, { track: "a", seq: 0 }, { env: {}, cwd, words: ["x"], ...child });
        const routes = Object.entries(readRoutes(channel.folder));
        channel.close();
        const reached = Object.values(added).map((url) =>
          url.replace(`http://127.0.0.1:7/${routes[0][0]}`, routes[0][1].origin),
        );
        expect(reached).to.eql(upstream ? [upstream] : []);
      });
    }
  });
});
