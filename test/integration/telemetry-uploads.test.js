import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { rewind, rewindJson, writeFiles } from "../support/cli.js";
import { API_KEY, startServer } from "../support/servers.js";
import { corpusPath, INSTALL_TIMEOUT_MS, installedAgents } from "./support/corpus.js";

/** Makes OpenTelemetry print an export that failed, and sends the Agents SDK's traces to the sink. */
const SET_UP = `
import { diag, DiagConsoleLogger, DiagLogLevel } from "@opentelemetry/api";
import { BatchTraceProcessor, OpenAITracingExporter, setTraceProcessors } from "@openai/agents";
diag.setLogger(new DiagConsoleLogger(), DiagLogLevel.WARN);
const exporter = new OpenAITracingExporter({ endpoint: process.env.SINK + "/v1/traces/ingest" });
setTraceProcessors([new BatchTraceProcessor(exporter)]);
`;
const CASES = [
  { name: "OTLP", imports: ["./telemetry/openinference-openai.mjs"], app: "openai-chat.mjs", path: "/v1/traces" },
  { name: "LangSmith", imports: [], app: "langgraph-react.mjs", path: "/runs/", env: { LANGSMITH_TRACING: "true" } },
  { name: "Agents", imports: [], app: "openai-agents.mjs", path: "/v1/traces/ingest" },
];

describe("real telemetry exporters", () => {
  let cwd;
  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    cwd = await installedAgents();
    writeFiles(cwd, { "set-up.mjs": SET_UP });
  });

  for (const { name, imports, app, path, env: extra } of CASES) {
    it(`${name} uploads on record, and is content with no upload on replay`, async () => {
      const { startProvider } = await import(pathToFileURL(corpusPath("agents/provider.mjs")));
      const provider = await startProvider({});
      const sink = await startServer(({ headers }, response) =>
        response.end(headers["content-type"]?.includes("protobuf") ? "" : "{}"),
      );
      const env = {
        ...extra,
        OPENAI_BASE_URL: `http://127.0.0.1:${provider.port}/v1`,
        OPENAI_API_KEY: API_KEY,
        LANGSMITH_API_KEY: API_KEY,
        LANGSMITH_ENDPOINT: sink.url,
        OTEL_EXPORTER_OTLP_ENDPOINT: sink.url,
        SINK: sink.url,
      };
      const command = ["--", "node", ...[...imports, "./set-up.mjs"].map((file) => `--import=${file}`), `apps/${app}`];

      const recorded = await rewind(["record", "--id", name, ...command], { cwd, env }).finally(provider.close);
      expect(recorded.code, recorded.stderr).to.equal(0);
      expect(sink.requests.map(({ url }) => url).join()).to.include(path);
      const uploads = sink.requests.length;
      const { steps } = await rewindJson(["inspect", name], { cwd });
      expect(steps.map(({ kind }) => kind))
        .to.include("model")
        .and.not.include("http");

      const replayed = await rewind(["replay", name, ...command], { cwd, env });
      expect(replayed.stderr.trim()).to.match(/^Replay of "\w+" matched.*$/);
      expect(replayed.stdout).to.equal(recorded.stdout);
      expect(sink.requests).to.have.length(uploads);
    });
  }
});
