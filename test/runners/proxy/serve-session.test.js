import { once } from "node:events";
import http from "node:http";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { expect } from "chai";
import OpenAI from "openai";
import { openStore } from "../../../dist/exporters/stores/open-store.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { proxiedEnv, routeOf, upstreamsOf, upstreamUrl } from "../../../dist/src/runners/proxy/routes.js";
import { serveSession } from "../../../dist/src/runners/proxy/serve-session.js";
import { ASK, agentProject } from "../../support/agent.js";
import { rewindInProcess, startRewind, tempDir } from "../../support/cli.js";
import { chat, writeSession } from "../../support/scripted-session.js";
import { startProvider, startServer } from "../../support/servers.js";

const asking = (content) => ({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });

describe("serve", () => {
  let serving;
  afterEach(() => serving?.child.kill());

  it("refuses a session that lost a span, where an equal request could get another's answer", async () => {
    const cwd = tempDir();
    writeSession(cwd, "s", [chat(), chat({ "rewind.index": 2 })]);
    const { code, stderr } = await rewindInProcess(["serve", "s", "--port", "0"], { cwd });
    expect(stderr).to.include("1 of its spans did not arrive whole");
    expect(code).to.equal(3);
  });

  it("serves run after run, refuses drift and web pages, and ends with a summary", async () => {
    const provider = await startProvider();
    const agent = agentProject(`${ASK}console.log(await ask("one")); console.log(await ask("two"));`, provider);
    const [one, two] = (await agent.record()).stdout.split("\n");
    serving = startRewind(["serve", "s", "--port", "0", "--json"], { cwd: agent.cwd, env: provider.keyless });
    const { env, url } = JSON.parse((await serving.printed("}}\n")).stdout);
    const openai = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: "any" });
    const ask = async (text) => (await openai.chat.completions.create(asking(text))).choices[0].message.content;
    expect([await ask("one"), await ask("two"), await ask("two")]).to.deep.equal([one, two, two]);

    const drift = await ask("two").catch((error) => error);
    expect(drift).to.include({ status: 400, code: "rewind_drift" });
    expect(drift.headers.get("x-should-retry")).to.equal("false");
    expect(drift.message).to.include("[-one-]{+two+}");
    const anthropic = new Anthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: "any" });
    const refused = await anthropic.messages.create({ ...asking("one"), max_tokens: 9 }).catch((error) => error);
    expect(refused.error.type).to.equal("error");
    expect(refused.error.error.message).to.include("Drift at step 0");

    for (const headers of [{ host: "rebound.test" }, { origin: "http://page.test" }]) {
      const [response] = await once(http.get(`${url}/v1/models`, { headers }), "response");
      expect(response.resume().statusCode).to.equal(403);
    }
    const compressed = { headers: { "content-encoding": "gzip" }, body: gzipSync(JSON.stringify(asking("one"))) };
    expect(await (await fetch(`${url}/v1/chat/completions`, { method: "POST", ...compressed })).text()).to.include(one);

    const taken = await agent.rewind("serve", "s", "--port", new URL(url).port);
    expect([taken.code, taken.stderr.includes("it is in use")]).to.deep.equal([2, true]);
    serving.child.kill("SIGINT");
    const { code, stderr } = await serving.done;
    expect(code).to.equal(3);
    expect(stderr).to.include("Starting over").and.include("[-one-]{+two+}");
    expect(stderr).to.include("Served 4 steps: 1 whole run, 2 drifts. The last run left 1 step unused.");
    expect(provider.requests).to.have.length(2);
  });

  it("never lets a partial answer look whole or hang", async () => {
    const provider = await startServer((_, response) => response.write("first"));
    const source = `for await (const _ of (await fetch(process.env.OPENAI_BASE_URL + "/endless")).body) break;`;
    const agent = agentProject(source, provider);
    await agent.record(["--proxy"]);
    const drifts = [];
    const server = await serveSession(await openSession("s", openStore(`${agent.cwd}/.rewind`)), {
      port: 0,
      env: provider.keyless,
      patienceMs: 50,
      onAllUsed() {},
      warn() {},
      onDrift: (drift) => drifts.push(drift.reason),
    });
    try {
      const reader = (await fetch(`${server.origin}/v1/endless`)).body.getReader();
      expect(Buffer.from((await reader.read()).value).toString()).to.equal("first");
      expect(await reader.read().catch((error) => error.message)).to.equal("terminated");
      expect(drifts).to.deep.equal(["partial"]);
      expect(server.tally).to.include({ completed: 0, drifted: 1 });
    } finally {
      await server.close();
    }
  });
});

describe("the proxy's routes", () => {
  const sentTo = (target, env = {}) => upstreamUrl(upstreamsOf(env), routeOf(target, []));

  it("lead to the user's base URL, else the provider's, whatever the request says", () => {
    expect(sentTo("/openai/v1/responses")).to.equal("https://api.openai.com/v1/responses");
    for (const target of ["/anthropic/messages", "/anthropic/v1/messages", "/anthropic/v1/v1/messages"]) {
      expect(sentTo(target)).to.equal("https://api.anthropic.com/v1/messages");
      expect(sentTo(target, { ANTHROPIC_BASE_URL: "http://localhost/v1/" })).to.equal("http://localhost/v1/messages");
    }
    const env = { OPENAI_API_BASE: "http://localhost/api/?version=1" };
    expect(sentTo("/openai/v1/files?limit=2", env)).to.equal("http://localhost/api/files?version=1&limit=2");
    for (const target of ["//other.test/x", "/openai/v1/../../../x", "/openai/v1//other.test", "/@other.test"]) {
      expect(sentTo(target, env)).to.match(/^http:\/\/localhost\/api\//);
    }
    expect(() => upstreamsOf({ OPENAI_BASE_URL: "localhost:80" })).to.throw("OPENAI_BASE_URL must be");
  });

  it("bypass a company's HTTP proxy", () => {
    const env = proxiedEnv({ HTTP_PROXY: "http://localhost:9", NO_PROXY: "a.test" }, "http://127.0.0.1:1");
    expect(env.no_proxy).to.equal("a.test,127.0.0.1");
  });
});
