import { expect } from "chai";
import { project, rewind, rewindJson, start, startRewind } from "../support/cli.js";
import { python } from "./support/python.js";

const EXPORT = `
import json, sys
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as Grpc
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as Http
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

def message(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

for name, exporter in [("http", Http(sys.argv[1] + "/v1/traces")), ("grpc", Grpc(sys.argv[2], insecure=True))]:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    provider.get_tracer("agent").start_span("chat m", attributes={
        "session.id": "over-" + name,
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "m",
        "gen_ai.input.messages": message("user", "How did you come?"),
        "gen_ai.output.messages": message("assistant", "By " + name + " ☕"),
        "gen_ai.usage.input_tokens": 12,
        "gen_ai.usage.output_tokens": 3,
    }).end()
    provider.shutdown()
`;

const AGENT = `
from openai import OpenAI
answer = OpenAI().chat.completions.create(model="m", messages=[{"role": "user", "content": "How did you come?"}])
print(answer.choices[0].message.content)
`;

describe("the Python OpenTelemetry SDK", () => {
  let collector;
  afterEach(() => collector?.child.kill());

  it("exports over HTTP and gRPC, and its spans replay a Python agent that has no key", async () => {
    const cwd = project({ "export.py": EXPORT, "agent.py": AGENT });
    collector = startRewind(["collect", "--port", "0", "--grpc-port", "0", "--json"], { cwd });
    const { url, grpcPort } = JSON.parse((await collector.printed("}\n")).stdout);
    const exported = await start(python(), ["export.py", url, `127.0.0.1:${grpcPort}`], { cwd }).done;
    expect(exported.code, exported.stderr).to.equal(0);

    const sessions = await rewindJson(["list"], { cwd });
    expect(sessions.map(({ id }) => id)).to.have.members(["over-http", "over-grpc"]);
    for (const { totals } of sessions) expect(totals).to.include({ modelCalls: 1, inputTokens: 12, outputTokens: 3 });

    for (const flags of [["--proxy"], []]) {
      const replayed = await rewind(["replay", "over-grpc", ...flags, "--", python(), "agent.py"], { cwd });
      expect(replayed, replayed.stderr).to.include({ code: 0, stdout: "By grpc ☕\n" });
    }
  });
});
