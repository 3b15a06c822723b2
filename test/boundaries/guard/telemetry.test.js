import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { startServer } from "../../support/servers.js";

const LANGSMITH = { "user-agent": "langsmith-js/1.0.0" };
const UPLOADS = [
  ["/ingest", {}],
  ["/base/v1/metrics", {}],
  ["/other", { "user-agent": "OTel-OTLP-Exporter-JavaScript/0.223.0" }],
  ["/v1/traces", { "content-type": "application/x-protobuf" }],
  ["/v1/logs", {}, '{"resourceLogs":[]}'],
  ["/runs/multipart", LANGSMITH],
  ["/api/public/ingestion", {}],
  ["/v1/traces/ingest", { "openai-beta": "traces=v1" }],
];
const ORDINARY = [
  ["/v1/logs", {}, '{"query":"errors"}'],
  ["/base/v1/orders", {}],
  ["/runs", {}],
  ["/runs/query", LANGSMITH],
  ["/annotation-queues/q/runs", LANGSMITH],
  ["/api/public/v2/prompts", {}],
];

describe("telemetry uploads", () => {
  it("pass through on record and are swallowed on replay, while calls that look like them are steps", async () => {
    const server = await startServer((_, response) => response.end("{}"));
    const agent = agentProject(
      `import nodeFetch from "node-fetch";
      const base = process.env.SERVER_URL;
      process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT = base + "/ingest";
      process.env.OTEL_EXPORTER_OTLP_ENDPOINT = base + "/base/";
      for (const send of [fetch, nodeFetch]) {
        for (const [path, headers, body = "{}"] of ${JSON.stringify([...UPLOADS, ...ORDINARY])}) {
          const response = await send(base + path, { method: "POST", headers, body });
          await response.text();
          console.log(response.ok);
        }
      }`,
      server,
    );
    const recorded = await agent.record();
    const replayed = await agent.replay();
    const calls = 2 * (UPLOADS.length + ORDINARY.length);
    expect([recorded.stdout, replayed.stdout]).to.deep.equal(Array(2).fill("true\n".repeat(calls)));
    expect(recorded.stderr + replayed.stderr)
      .to.include("matched")
      .and.not.include("warning");
    expect(server.requests).to.have.length(calls);
    const paths = (await agent.json("inspect", "s")).steps.map(({ name }) => name.slice(name.indexOf("/")));
    expect(paths).to.deep.equal([...ORDINARY, ...ORDINARY].map(([path]) => path));
  });
});
