import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { ProtobufLogsSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { expect } from "chai";
import { parse } from "yaml";
import { MAX_REQUEST_BYTES } from "../../../dist/collector/intake.js";
import { otlpJson } from "../../../dist/exporters/otlp/batches.js";
import { openStore } from "../../../dist/exporters/stores/open-store.js";
import { listSessions } from "../../../dist/src/catalog/listing.js";
import { chat, plainSpan, said, user } from "../../catalog/received/spans.js";
import { jsonRequest, post, received, sdkLogs, sdkSpans, TEXT } from "../../collector/fixtures.js";
import { allText, ROOT, rewindInProcess, startRewind, tempDir } from "../../support/cli.js";

describe("collect", () => {
  const running = [];
  afterEach(() => {
    for (const child of running.splice(0)) child.kill("SIGKILL");
  });

  async function collect(args = [], env = {}) {
    const store = tempDir();
    const run = startRewind(["collect", "--json", "--port", "0", "--store", store, ...args], { env });
    running.push(run.child);
    return { ...run, ...JSON.parse((await run.printed("}\n")).stdout) };
  }

  it("indexes what has arrived, so that the first list reads no segment", async () => {
    const { url, store, child, done } = await collect();
    const spans = Array.from({ length: 1000 }, (_, at) => chat(`c${at}`, at, [user("hi")], said("ok")));
    await post(`${url}/v1/traces`, otlpJson(spans), { "content-type": "application/json" });
    child.kill("SIGTERM");
    expect((await done).stderr).to.not.include("warning");
    const opened = openStore(store);
    opened.inbox.read = () => expect.fail("A segment was read.");
    expect((await listSessions(opened)).sessions).to.have.length(1000);
  });

  it("rejects a span of an exported file that lacks the history which it repeats", async () => {
    const { url, store } = await collect();
    const spans = [plainSpan("whole", 0), plainSpan("lacking", 1, { "rewind.deltas": "{}" })];
    const answer = await fetch(`${url}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: otlpJson(spans),
    });
    expect((await answer.json()).partialSuccess.errorMessage).to.include("only import reads");
    expect(received(store).map(({ name }) => name)).to.eql(["whole"]);
  });

  it("stores what the real exporter sends, redacted and with the rules", async () => {
    const { url, store } = await collect(["--token-env", "PASS", "--redact-key", "email"], { PASS: "open-sesame" });
    expect(url).to.match(/^http:\/\/127\.0\.0\.1:\d+$/);
    const headers = { authorization: "Bearer open-sesame" };
    const facts = JSON.stringify({ rules: { keys: ["phone"] }, secretEnv: ["APP_KEY"] });
    const attributes = { "user.email": "ann@example.com", "http.request.header.cookie": ["crumbs"] };
    const spans = sdkSpans(attributes, { "rewind.facts": facts, "db.password": "hunter2" });
    const exporter = new OTLPTraceExporter({ url: `${url}/v1/traces`, headers, compression: "gzip" });
    expect(await new Promise((resolve) => exporter.export(spans, resolve))).to.deep.equal({ code: 0 });
    await exporter.shutdown();
    const logs = ProtobufLogsSerializer.serializeRequest(sdkLogs([{ email: "bob@example.com" }], spans[0]));
    await post(`${url}/v1/logs`, logs, headers);

    const stored = received(store);
    expect(stored.map(({ name }) => name)).to.deep.equal(["chat", "agent", "said"]);
    expect(stored[0].attributes.text).to.equal(TEXT);
    expect(allText(store)).not.to.match(/example\.com|crumbs|hunter2|sesame/);
    const { rules, secretEnv } = JSON.parse(stored[0].resource["rewind.facts"]);
    expect(rules.keys).to.deep.equal(["phone", "email"]);
    expect(secretEnv).to.include("APP_KEY");
  });

  it("takes what otel-config.yaml sends, on a port that is not the Collector's", async () => {
    const text = fs.readFileSync(path.join(ROOT, "otel-config.yaml"), "utf8");
    const { receivers, exporters, service } = parse(text);
    const { endpoint, encoding, compression, sending_queue: queue } = exporters["otlp_http/rewind"];
    const target = new URL(endpoint);
    expect(text).to.include(`collect --port ${target.port}`);
    expect(JSON.stringify(receivers)).not.to.include(target.port);
    expect([queue.sizer, queue.batch.max_size]).to.eql(["bytes", MAX_REQUEST_BYTES]);

    const { port, store } = await collect();
    target.port = port;
    const spans = sdkSpans();
    const proto = {
      traces: ProtobufTraceSerializer.serializeRequest(spans),
      logs: ProtobufLogsSerializer.serializeRequest(sdkLogs(["hello"], spans[0])),
    };
    for (const signal of ["traces", "logs"]) {
      expect(service.pipelines[`${signal}/rewind`]).to.eql({ receivers: ["otlp"], exporters: ["otlp_http/rewind"] });
      const body = gzipSync({ proto }[encoding][signal]);
      expect((await post(`${target}v1/${signal}`, body, { "content-encoding": compression })).status).to.equal(200);
    }
    expect(received(store)).to.have.length(3);
  });

  it("says why it cannot start", async () => {
    const { port, grpcPort } = await collect(["--grpc-port", "0"]);
    const cwd = tempDir();
    fs.writeFileSync(path.join(cwd, "file"), "");
    const cases = [
      [["--port", port], /port is in use.\nnext: .*--port/],
      [["--grpc-port", grpcPort], /port is in use.\nnext: .*--grpc-port/],
      [["--token-env", "UNSET"], /UNSET, which is not set/],
      [["--store", "file"], /store/],
      [["--host", " "], /must be a host name/],
      [["--port", "70000"], /0 to 65535/],
    ];
    for (const [args, message] of cases) {
      const { code, stdout, stderr } = await rewindInProcess(["collect", "--port", "0", ...args.map(String)], { cwd });
      expect([code, stdout], stderr).to.deep.equal([2, ""]);
      expect(stderr)
        .to.match(message)
        .and.to.match(/^error: /);
    }
  });

  it("answers a request in progress after SIGTERM", async () => {
    const { url, store, child, printed, done } = await collect(["--grpc-port", "0"]);
    const headers = { "content-type": "application/json", expect: "100-continue" };
    const upload = http.request(`${url}/v1/traces`, { method: "POST", headers });
    await once(upload, "continue");
    child.kill("SIGTERM");
    await printed("Stopping");
    const [response] = await once(upload.end(JSON.stringify(jsonRequest({}))), "response");
    expect(response.resume().statusCode).to.equal(200);
    expect(await done).to.include({ code: 0 });
    expect(received(store)).to.have.length(1);
  });

  it("loses no acknowledged span to SIGKILL", async () => {
    const { url, store, child, done } = await collect();
    const acknowledged = [];
    let sent = 0;
    const attributes = [{ key: "text", value: { stringValue: TEXT.repeat(20) } }];
    const send = async () => {
      while (sent < 10_000) {
        const ids = Array.from({ length: 20 }, () => String(++sent).padStart(16, "0"));
        const request = jsonRequest(...ids.map((spanId) => ({ spanId, attributes })));
        const reply = await post(`${url}/v1/traces`, request).catch(() => undefined);
        if (reply?.status !== 200) return;
        if (acknowledged.push(...ids) >= 2000) child.kill("SIGKILL");
      }
    };
    await Promise.all(Array.from({ length: 8 }, send));
    expect(acknowledged.length).to.be.at.least(2000);
    expect(await done).to.include({ signal: "SIGKILL" });
    const stored = new Set(received(store).map(({ spanId }) => spanId));
    expect(acknowledged.filter((id) => !stored.has(id))).to.deep.equal([]);
  });
});
