import path from "node:path";
import { expect } from "chai";
import { succeeded } from "../support/agent.js";
import { rewindJson, tempDir } from "../support/cli.js";
import { API_KEY } from "../support/servers.js";
import { whileCollecting } from "./support/collect.js";
import { installNode, installPackage } from "./support/install.js";
import { startModel } from "./support/model.js";
import { MODEL_URL, startNetwork } from "./support/network.js";

const ENV = {
  ANTHROPIC_BASE_URL: MODEL_URL,
  ANTHROPIC_API_KEY: API_KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_ENABLE_TELEMETRY: "1",
  CLAUDE_CODE_ENHANCED_TELEMETRY_BETA: "1",
  OTEL_TRACES_EXPORTER: "otlp",
  OTEL_LOGS_EXPORTER: "otlp",
  OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
  OTEL_LOG_RAW_API_BODIES: "1",
  OTEL_LOG_TOOL_DETAILS: "1",
};

describe("Claude Code's own spans and logs", function () {
  this.timeout(10 * 60_000);

  it("give its calls, their content and tokens, and a tool's error", async () => {
    const installed = await installPackage("@anthropic-ai/claude-agent-sdk@0.3.358", await installNode());
    const claude = path.join(installed, `node_modules/@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`);
    const [network, cwd] = [await startNetwork(), tempDir()];
    const read = { type: "tool_call", name: "Read", arguments: { file_path: path.join(cwd, "none.txt") } };
    const model = await startModel(network, ({ messages }) =>
      messages.some(({ role }) => role === "tool") ? "There is no such file." : [read],
    );
    try {
      const command = [claude, "--print", "Read none.txt", "--tools", "Read"];
      const run = (url) =>
        network.start(command, { cwd, env: { ...ENV, HOME: tempDir(), OTEL_EXPORTER_OTLP_ENDPOINT: url } }).done;
      succeeded(await whileCollecting(network, cwd, run));
    } finally {
      model.close();
      network.close();
    }

    const { fidelity, totals, steps } = await rewindJson(["inspect", "latest"], { cwd });
    expect({ fidelity, ...totals }).to.include({
      fidelity: "rebuilt",
      modelCalls: 2,
      inputTokens: 240,
      outputTokens: 60,
      errors: 1,
    });
    expect(steps.map(({ kind }) => kind)).to.eql(["model", "tool", "model"]);
    expect(steps[1].error).to.include("does not exist");
    const { request, response } = await rewindJson(["show", "latest", "2"], { cwd });
    expect(JSON.stringify(request.messages)).to.include("Read none.txt");
    expect(response.messages[0].parts).to.eql([{ type: "text", content: "There is no such file." }]);
  });
});
