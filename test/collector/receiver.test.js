import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { gzipSync } from "node:zlib";
import grpc from "@grpc/grpc-js";
import { ProtobufLogsSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { expect } from "chai";
import { startReceiver } from "../../dist/collector/receiver.js";
import { fromSdkSpan } from "../../dist/exporters/sdk-span.js";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { tempDir } from "../support/cli.js";
import { jsonRequest, nested, plain, post, received, sdkLogs, sdkSpans } from "./fixtures.js";

const MIB = 2 ** 20;
const GZIP = { "content-encoding": "gzip" };
const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";
const zeros = (mebibytes) => Buffer.concat(Array(mebibytes).fill(gzipSync(Buffer.alloc(MIB))));

describe("the receiver", () => {
  const spans = sdkSpans();
  const binary = ProtobufTraceSerializer.serializeRequest(spans);
  const deepBinary = nested([1, 2, 2, 9, 2, ...Array(1000).fill([5, 1]).flat()]);
  let store, receiver, traces, problems;

  async function start(options) {
    store = tempDir();
    problems = [];
    const defaults = { port: 0, grpcPort: 0, writer: openStore(store).inbox.writer(), prepare: (span) => span };
    receiver = await startReceiver({ ...defaults, onProblem: (problem) => problems.push(problem), ...options });
    traces = `${receiver.url}/v1/traces`;
  }
  afterEach(() => receiver.close());

  function call(method, bytes, { authorization, gzip } = {}) {
    const options = gzip ? { "grpc.default_compression_algorithm": 2 } : {};
    const client = new grpc.Client(`127.0.0.1:${receiver.grpcPort}`, grpc.credentials.createInsecure(), options);
    const metadata = new grpc.Metadata();
    if (authorization) metadata.set("authorization", authorization);
    return new Promise((resolve) => {
      client.makeUnaryRequest(method, Buffer.from, Buffer.from, bytes, metadata, (error, body) => {
        client.close();
        resolve({ code: error?.code ?? 0, body });
      });
    });
  }

  it("asks for a retry of a request that stalls, and not of one that is no HTTP", async () => {
    await start();
    const statusOf = async (text) => {
      const socket = net.connect(receiver.port, "127.0.0.1");
      socket.write(text);
      return Buffer.concat(await socket.toArray())
        .toString()
        .split(" ")[1];
    };
    const shorten = ({ server }) => Object.assign(server, { headersTimeout: 1, requestTimeout: 1 });
    subscribe("http.server.request.start", shorten);
    const head = "POST /v1/traces HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n";
    expect(await statusOf("Hello\r\n\r\n")).to.equal("400");
    expect(await statusOf(head).finally(() => unsubscribe("http.server.request.start", shorten))).to.equal("503");
  });

  it("stores the same spans from HTTP and gRPC, and answers in the request's encoding", async () => {
    await start();
    const reply = await post(traces, gzipSync(binary), GZIP);
    expect([reply.status, reply.headers.get("content-type"), reply.body.length]).to.deep.equal([
      200,
      "application/x-protobuf",
      0,
    ]);
    const calls = await Promise.all(Array.from({ length: 12 }, (_, n) => call(TRACES, binary, { gzip: n % 2 })));
    expect(calls.map(({ code }) => code)).to.deep.equal(Array(12).fill(0));
    expect(received(store)).to.deep.equal(
      Array(13)
        .fill(plain(spans.map(fromSdkSpan)))
        .flat(),
    );

    const json = await post(traces, {}, { "content-type": "Application/JSON; charset=utf-8" });
    expect([json.status, json.headers.get("content-type"), String(json.body)]).to.deep.equal([
      200,
      "application/json",
      "{}",
    ]);
    expect((await post(traces, Buffer.alloc(0))).status).to.equal(200);
    expect((await call(TRACES, Buffer.alloc(0))).code).to.equal(0);
  });

  it("stores four gRPC calls at a time, and gives the rest their turn afterwards", async () => {
    const held = [];
    let isOpen = false;
    const commit = (batch) => new Promise((resolve) => (isOpen || batch.length === 0 ? resolve() : held.push(resolve)));
    await start({ writer: { commit } });
    const calls = Promise.all(Array.from({ length: 10 }, () => call(TRACES, binary)));
    // Each health check gives any call that is wrongly let through the time to arrive.
    for (let checks = 0; held.length < 4 || checks++ < 20; ) await fetch(`${receiver.url}/health`);
    expect(held).to.have.length(4);
    isOpen = true;
    for (const release of held) release();
    expect((await calls).map(({ code }) => code)).to.deep.equal(Array(10).fill(0));
  });

  it("reports items without valid ids as a partial success", async () => {
    await start();
    const reply = await post(traces, jsonRequest({}, { spanId: "nope" }));
    const errorMessage = "Rejected 1 of 2: a span has no valid span id.";
    expect(JSON.parse(reply.body)).to.deep.equal({ partialSuccess: { rejectedSpans: "1", errorMessage } });
    const logs = ProtobufLogsSerializer.serializeRequest([...sdkLogs(["kept"], spans[0]), ...sdkLogs(["a", "b"])]);
    for (const { body } of [await post(`${receiver.url}/v1/logs`, logs), await call(LOGS, logs)]) {
      expect(ProtobufLogsSerializer.deserializeResponse(body).partialSuccess.rejectedLogRecords).to.equal(2);
    }
    expect(received(store).map((span) => span.log?.body)).to.deep.equal([undefined, "kept", "kept"]);
    expect(problems).to.have.length(3);
  });

  it("refuses bad requests with a Status, stores nothing of them, and lives on", async () => {
    await start();
    const cases = [
      [400, "not valid JSON", '{"resourceSpans":['],
      [400, "one JSON object", "{}{}"],
      [400, "must be a string", jsonRequest({}, { name: 7 })],
      [400, "resourceLogs", { resourceLogs: [] }],
      [400, "cut short", binary.subarray(0, -5)],
      [400, "nested too deeply", '{"a":'.repeat(MIB)],
      [400, "nested too deeply", deepBinary],
      [400, "cannot be decompressed", gzipSync(binary).subarray(0, 40), GZIP],
      [413, "64 MiB", zeros(1024), GZIP],
      [413, "64 MiB", Buffer.alloc(64 * MIB + 1)],
      [413, "values", `{"resourceSpans":[${"{},".repeat(3 * MIB)}{}]}`],
      [413, "values", Buffer.alloc(10 * MIB, "1000", "hex")],
      [415, "Content-Type", "{}", { "content-type": "text/plain" }],
      [415, "Content-Encoding", binary, { "content-encoding": "zstd" }],
    ];
    for (const [status, cause, body, headers] of cases) {
      const reply = await post(traces, body, headers);
      expect(reply.status, cause).to.equal(status);
      expect(String(reply.body)).to.include(cause);
      expect(reply.headers.get("content-type")).to.include(body instanceof Uint8Array ? "protobuf" : "json");
    }
    expect(problems).to.have.length(cases.length);
    expect((await fetch(traces)).status).to.equal(405);
    expect((await post(`${receiver.url}/v1/metrics`, {})).status).to.equal(404);
    expect((await call(TRACES, deepBinary)).code).to.equal(grpc.status.INVALID_ARGUMENT);
    expect((await call(TRACES, Buffer.alloc(65 * MIB), { gzip: true })).code).to.equal(grpc.status.RESOURCE_EXHAUSTED);
    expect(received(store).filter(({ name }) => name !== "rewind.lost")).to.be.empty;
    expect((await post(traces, binary)).status).to.equal(200);
  });

  it("asks for its token everywhere but on the health route", async () => {
    await start({ token: "sesame" });
    for (const authorization of ["", "sesame", "Bearer sesam", "Bearer sesame2"]) {
      expect((await post(traces, binary, { authorization })).status).to.equal(401);
      expect((await call(TRACES, binary, { authorization })).code).to.equal(grpc.status.UNAUTHENTICATED);
    }
    expect(received(store)).to.be.empty;
    expect((await fetch(`${receiver.url}/health`)).status).to.equal(200);
    expect((await post(traces, binary, { authorization: "bearer sesame" })).status).to.equal(200);
    expect((await call(TRACES, binary, { authorization: "Bearer sesame" })).code).to.equal(0);
  });

  it("asks for a retry while it cannot store, then recovers", async () => {
    await start();
    await post(traces, binary);
    fs.rmSync(`${store}/received`, { recursive: true });
    fs.writeFileSync(`${store}/received`, "in the way");
    const reply = await post(traces, binary);
    expect([reply.status, reply.headers.get("retry-after")]).to.deep.equal([503, "1"]);
    expect((await call(TRACES, binary)).code).to.equal(grpc.status.UNAVAILABLE);
    fs.rmSync(`${store}/received`);
    expect((await post(traces, binary)).status).to.equal(200);
    expect(received(store)).to.have.length(2);
  });

  it("holds a bounded number of bytes, and frees those of senders that leave", async () => {
    await start();
    const headers = { "content-type": "application/x-protobuf", ...GZIP };
    const uploads = Array.from({ length: 5 }, () => http.request(traces, { method: "POST", headers }));
    for (const upload of uploads) upload.on("error", () => {}).write(zeros(60));
    const [response] = await Promise.race(uploads.map((upload) => once(upload, "response")));
    expect(response.statusCode).to.equal(503);
    for (const upload of uploads) upload.destroy();
    while (problems.length < uploads.length) await fetch(`${receiver.url}/health`);
    expect((await post(traces, zeros(60), GZIP)).status).to.equal(400);
  });
});
