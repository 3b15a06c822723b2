import { gzipSync } from "node:zlib";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { expect } from "chai";
import { createRewind } from "rewind-otel";
import { startReceiver } from "../../dist/collector/receiver.js";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { tempDir } from "../support/cli.js";
import { post } from "./fixtures.js";

/** A model call of that conversation, in a trace of its own. */
function call(session, filler = "") {
  const messages = (role) => JSON.stringify([{ role, parts: [{ type: "text", content: "hi" }] }]);
  const content = { "gen_ai.input.messages": messages("user"), "gen_ai.output.messages": messages("assistant") };
  const attributes = {
    filler,
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "m",
    ...content,
    "session.id": session,
  };
  const span = new NodeTracerProvider().getTracer("app").startSpan("chat", { attributes });
  span.end();
  return span;
}

describe("a batch that the receiver refused", () => {
  let store, receiver, writer;
  beforeEach(async () => {
    store = tempDir();
    writer = openStore(store).inbox.writer();
    receiver = await startReceiver({ port: 0, writer, prepare: (span) => span, token: "t" });
    await send([call("ann"), call("bob")]);
  });
  afterEach(() => receiver.close());

  const TOKEN = { authorization: "Bearer t" };
  async function send(spans, { json, gzip } = {}) {
    const bytes = (json ? JsonTraceSerializer : ProtobufTraceSerializer).serializeRequest(spans);
    const headers = {
      ...TOKEN,
      ...(json && { "content-type": "application/json" }),
      ...(gzip && { "content-encoding": "gzip" }),
    };
    return (await post(`${receiver.url}/v1/traces`, gzip ? gzipSync(bytes, { level: 1 }) : bytes, headers)).status;
  }
  const incomplete = async () =>
    (await createRewind({ store }).listSessionSummaries()).flatMap(({ id, fidelity }) =>
      fidelity === "incomplete" ? id : [],
    );

  for (const form of [{}, { json: true, gzip: true }]) {
    it(`leaves its conversation incomplete until its spans come, as ${form.json ? "gzipped JSON" : "protobuf"}`, async () => {
      const [lost, large] = [call("ann"), call("eve", "x".repeat(65 * 2 ** 20))];
      expect(await send([large, lost], form)).to.equal(413);
      expect(await incomplete()).to.eql(["ann"]);
      await send([lost]);
      expect(await incomplete()).to.eql([]);
    });
  }

  it("is noted when the store can be written again, and is counted in /metrics", async () => {
    writer.commit = () => Promise.reject(new Error("no space"));
    const retried = call("bob");
    expect(await send([call("ann"), retried])).to.equal(503);
    delete writer.commit;
    await send([retried]);
    expect(await incomplete()).to.eql(["ann"]);

    expect((await fetch(`${receiver.url}/metrics`)).status).to.equal(401);
    const lines = (await (await fetch(`${receiver.url}/metrics`, { headers: TOKEN })).text()).split("\n");
    expect(lines).to.include.members([
      "rewind_spans_accepted_total 3",
      "rewind_spans_refused_total 2",
      'rewind_requests_refused_total{status="503"} 1',
      "rewind_write_seconds_count 3",
    ]);
    expect(lines.find((line) => line.startsWith("rewind_received_bytes_total"))).to.match(/ \d{4}$/);
  });
});
