import { expect } from "chai";
import { agentProject, roundTrip, succeeded } from "../../support/agent.js";
import { startServer } from "../../support/servers.js";

const UPLOAD = `const upload = (path, headers) => fetch(process.env.SERVER_URL + path, { method: "POST", headers, body: String(process.pid) });`;
const A_STEP = `import { wrapTool } from "rewind-otel"; wrapTool("work", () => 1)(); ${UPLOAD}`;
const startSink = () => startServer((_, response) => response.end("{}"));

describe("traffic that is no step", () => {
  it("takes the uploads of error trackers and APM agents for telemetry, and their other APIs for steps", async () => {
    const server = await startSink();
    const { agent } = await roundTrip(
      `${UPLOAD}
      await upload("/api/42/envelope/?sentry_key=abc");
      await upload("/v0.4/traces", { "datadog-meta-lang": "nodejs" });
      await upload("/agent_listener/invoke_raw_method");
      await fetch(process.env.SERVER_URL + "/api/0/projects/");`,
      server,
    );
    expect([server.requests.length, (await agent.json("inspect", "s")).steps.length]).to.eql([4, 1]);
  });

  it("swallows what goes to an ignored host, which the session remembers", async () => {
    const server = await startSink();
    const agent = agentProject(`${A_STEP} console.log((await upload("/metrics")).ok);`, server);
    succeeded(await agent.record(["--ignore-host", new URL(server.url).host]));
    expect(succeeded(await agent.replay())).to.equal("true\n");
    expect([server.requests.length, (await agent.json("inspect", "s")).steps.length]).to.eql([1, 1]);
  });

  it("swallows a host that is ignored only on replay", async () => {
    const server = await startSink();
    const agent = agentProject(A_STEP, server);
    succeeded(await agent.record());
    agent.edit(`${A_STEP} await upload("/metrics");`);
    expect(await agent.replay()).to.include({ code: 3 });
    succeeded(await agent.replay(["--ignore-host", "127.0.0.1"]));
    expect(server.requests).to.eql([]);
  });
});
