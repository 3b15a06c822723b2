import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { chat, said, storeWith, user } from "../../catalog/received/spans.js";
import { ASK, agentProject } from "../../support/agent.js";
import { rewind, rewindInProcess, rewindJson, writeFiles } from "../../support/cli.js";
import { answerModel, startServer } from "../../support/servers.js";

const AGENT = `${ASK}
import { wrapTool } from "rewind-otel";
const half = wrapTool("half", async (text) => text + "\\ud83d" + Math.random());
console.log(JSON.stringify(await ask("Zürich \\udc00 " + Date.now())), JSON.stringify(await half("\\ud800")));
const response = await fetch(process.env.SERVER_URL + "/bytes", { method: "POST", body: Uint8Array.of(255, 0, 254) });
console.log(Buffer.from(await response.arrayBuffer()).toString("hex"));
process.exitCode = 7;
`;

function startBackend(reply = {}, status = 200) {
  return startServer((_, response) => response.writeHead(status).end(JSON.stringify(reply)));
}

function startServices() {
  return startServer((request, response) =>
    request.url === "/bytes" ? response.end(Buffer.of(200, 0, 255)) : answerModel(request, response),
  );
}

const json = ({ cwd }, ...args) => rewindJson(args, { cwd });

const spansOf = (request) =>
  request.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));

function changeSpans(text, change) {
  const request = JSON.parse(text);
  for (const scope of request.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans)) scope.spans = change(scope.spans);
  return JSON.stringify(request);
}

/** As a backend gives them back that keeps only the spans. */
const withoutResources = (text) =>
  JSON.stringify(JSON.parse(text, (key, value) => (key === "resource" || key === "scope" ? undefined : value)));

describe("export", () => {
  it("keeps a recording exact through a file or a backend, and shows what a pipeline cut or dropped", async () => {
    const [services, backend] = await Promise.all([startServices(), startBackend()]);
    const agent = agentProject(AGENT, services);
    const recorded = await agent.record(["--otlp", backend.url], { env: { OTEL_EXPORTER_OTLP_HEADERS: "x-team=a" } });
    expect(recorded.code, recorded.stderr).to.equal(7);
    const [{ url, headers, body }] = backend.requests;
    expect([url, headers["x-team"]]).to.deep.equal(["/v1/traces", "a"]);
    const { stdout: exported } = await rewind(["export", "s"], { cwd: agent.cwd });
    for (const text of [String(body), exported]) {
      expect(text).to.include("gen_ai.input.messages").and.include("gen_ai.tool.call.result");
    }

    const isLong = ({ value }) => value.stringValue?.length > 200;
    const cutShort = (item) =>
      isLong(item) ? { ...item, value: { stringValue: item.value.stringValue.slice(0, 200) } } : item;
    writeFiles(agent.cwd, {
      "sent.json": body,
      "file.json": exported,
      "cut.json": changeSpans(exported, (spans) =>
        spans.map((span) => ({ ...span, attributes: span.attributes.map(cutShort) })),
      ),
      "dropped.json": changeSpans(exported, (spans) => spans.filter(({ name }) => name !== "POST")),
      "bare.json": withoutResources(exported),
      "bare-dropped.json": withoutResources(changeSpans(exported, (spans) => spans.slice(0, -1))),
    });
    const imported = async (name) => (await json(agent, "import", `${name}.json`, "--store", name))[0];
    const requests = services.requests.length;
    for (const name of ["sent", "file", "bare"]) {
      expect(await imported(name)).to.include({ id: "s", fidelity: "exact", stepCount: 3 });
      const replayed = await agent.replay(["--store", name]);
      expect([replayed.code, replayed.stdout], replayed.stderr).to.deep.equal([7, recorded.stdout]);
    }
    expect(services.requests).to.have.length(requests);
    for (const name of ["cut", "dropped", "bare-dropped"])
      expect((await imported(name)).fidelity, name).to.equal("incomplete");
  });

  it("reaches a backend that takes only protobuf, and stays exact that way", async () => {
    const backend = await startServer(({ headers }, response) =>
      response.writeHead(headers["content-type"] === "application/x-protobuf" ? 200 : 415).end(),
    );
    const agent = agentProject(AGENT, await startServices());
    const recorded = await agent.record();
    const send = (env) => rewindInProcess(["export", "s", "--otlp", backend.url], { cwd: agent.cwd, env });
    expect((await send()).code).to.equal(0);
    expect((await send({ OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" })).stderr).to.include("415");
    expect((await send({ OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf" })).code).to.equal(0);

    expect(backend.requests).to.have.length(4);
    writeFiles(agent.cwd, { "sent.pb": backend.requests[1].body });
    expect((await json(agent, "import", "sent.pb", "--store", "back"))[0].fidelity).to.equal("exact");
    expect((await agent.replay(["--store", "back"])).stdout).to.equal(recorded.stdout);
  });

  it("keeps the session and the exit code when sending fails, and two recordings of one name apart", async () => {
    const [services, backend] = await Promise.all([startServices(), startBackend({}, 401)]);
    const agent = agentProject(AGENT, services);
    expect((await agent.record(["--otlp", "localhost:4318"])).code).to.equal(2);
    for (const store of ["one", "two"]) {
      const { code, stderr } = await agent.record(["--store", store, "--otlp", `${backend.url}?key=hidden`]);
      expect(code).to.equal(7);
      expect(stderr).to.include("NOT exported").and.include("401").and.not.include("hidden");
      await json(agent, "export", "s", "--store", store, "--out", `${store}.jsonl`);
    }
    const made = await json(agent, "import", "one.jsonl", "two.jsonl");
    expect(made.map(({ id, stepCount }) => `${id} ${stepCount}`).join()).to.match(/^s-[0-9a-f]{8} 3,s 3$/);

    const run = path.join(agent.cwd, "one/s/run.jsonl");
    fs.writeFileSync(run, fs.readFileSync(run, "utf8").replace("agent.mjs", "other.mjs"));
    const altered = await rewindInProcess(["export", "s", "--store", "one"], { cwd: agent.cwd });
    expect(altered).to.include({ code: 1, stdout: "" });
  });

  it("sends a large session in small batches, and reports a partial success", async () => {
    const backend = await startBackend({ partialSuccess: { rejectedSpans: "1", errorMessage: "too old" } });
    const history = [user("long story ".repeat(50_000))];
    const options = { attributes: { "session.id": "big" } };
    const store = storeWith([0, 1, 2, 3, 4].map((second) => chat(`c${second}`, second, history, said("ok"), options)));
    const { code, stderr } = await rewindInProcess([
      "export",
      "big",
      "--store",
      store.location,
      "--otlp",
      `${backend.url}/own`,
    ]);
    expect(code).to.equal(1);
    expect(stderr).to.include("rejected 3 of 5").and.include("too old");
    const batches = backend.requests.map(({ url, body }) => `${url} ${spansOf(JSON.parse(body)).length}`);
    expect(batches).to.deep.equal(["/own 2", "/own 2", "/own 1"]);
  });
});
