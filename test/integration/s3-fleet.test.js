import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { createOpenAIRewind } from "rewind-otel";
import { post } from "../collector/fixtures.js";
import { ASK } from "../support/agent.js";
import { project, rewind, rewindJson, start, startRewind, tempDir } from "../support/cli.js";
import { rejection, request } from "../support/library.js";
import { API_KEY, startProvider } from "../support/servers.js";
import { tracedApp } from "../support/tracing-app.js";
import { useMinio } from "./support/minio.js";

const CHAIN = `let said = "start";
for (let turn = 0; turn < 6; turn++) console.log((said = await ask(said.slice(-14))));`;
const AGENT = ["--", "node", "agent.mjs"];

describe("a team on one bucket", () => {
  const s3 = useMinio();
  const receivers = [];
  afterEach(() => {
    for (const { child } of receivers.splice(0)) child.kill("SIGKILL");
  });

  async function setUp(source = ASK + CHAIN) {
    const provider = await startProvider();
    const [store, spool, cwd] = [s3.newStore(), tempDir(), project({ "agent.mjs": source })];
    const options = { cwd, env: { ...provider.env, ...s3.env, REWIND_STORE: store, REWIND_SPOOL: spool } };
    return {
      ...{ provider, store, cwd, options },
      spools: () => fs.readdirSync(spool).map((name) => path.join(spool, name)),
      run: (...args) => rewind(args, options),
      json: (...args) => rewindJson(args, { ...options, spawned: true }),
      node: () => start(process.execPath, ["agent.mjs"], options).done,
    };
  }

  async function expectReplay(team, session, stdout) {
    const requests = team.provider.requests.length;
    const replayed = await team.run("replay", session, ...AGENT);
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
    expect(stdout).to.include("You said");
    expect(team.provider.requests).to.have.length(requests);
  }

  async function collect({ options }) {
    const run = startRewind(["collect", "--json", "--port", "0"], options);
    receivers.push(run);
    const { url } = JSON.parse((await run.printed("}\n")).stdout);
    const send = (body) => post(`${url}/v1/traces`, body, { "content-type": "application/json" });
    return { ...run, send };
  }

  /** Records on a local store, and gives each span as an OTLP request of its own. */
  async function spansOfRun(team) {
    const local = ["--store", tempDir()];
    const { stdout } = await team.run("record", ...local, "--id", "s", ...AGENT);
    const exported = (await team.run("export", "s", ...local)).stdout.trim().split("\n");
    const bodies = exported.flatMap((line) =>
      JSON.parse(line).resourceSpans.flatMap(({ resource, scopeSpans }) =>
        scopeSpans.flatMap(({ scope, spans }) =>
          spans.map((span) =>
            JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ scope, spans: [span] }] }] }),
          ),
        ),
      ),
    );
    return { stdout, bodies };
  }

  it("records, replays and forks, and leaves nothing on the local disk", async () => {
    const team = await setUp();
    const recorded = await team.run("record", "--id", "s", ...AGENT);
    expect(recorded.stderr).to.include('Recorded 6 steps as "s".').and.not.include("warning:");
    await expectReplay(team, `${team.store}/s`, recorded.stdout);
    const fork = await team.json("fork", "latest", "4", "--system", "Be brief.", "--id", "f", ...AGENT);
    expect(fork).to.include({ id: "f", path: `${team.store}/f` });
    expect((await team.json("list")).map(({ id, sealed }) => [id, sealed])).to.eql([
      ["s", true],
      ["f", true],
    ]);

    const requests = team.provider.requests.length;
    expect(await team.run("record", "--id", "s", ...AGENT)).to.include({ code: 2, stdout: "" });
    expect(team.provider.requests).to.have.length(requests);
    expect(team.spools()).to.eql([]);
    expect(fs.readdirSync(team.cwd)).to.have.members(["agent.mjs", "node_modules"]);
  });

  it("serves the library, and does not record the store's own requests", async () => {
    const { provider, store } = await setUp();
    const library = createOpenAIRewind({ store, apiKey: API_KEY, baseURL: `${provider.url}/v1` });
    const harness = async (ctx) => {
      await library.listSessionSummaries();
      return (await ctx.model.create(request("hello"))).choices[0].message.content;
    };
    const { path, result } = await library.recordRun({ id: "s" }, harness);
    expect(path).to.equal(`${store}/s`);
    expect((await library.timeline("s")).steps.map(({ kind }) => kind)).to.eql(["model"]);
    expect(await library.replayRun("s", harness)).to.equal(result);
    expect(await rejection(library.recordRun({ id: "s" }, harness))).to.include({ code: "SESSION_EXISTS" });
    expect(provider.requests).to.have.length(1);
  });

  const inApp = (rest) => `${tracedApp()}${ASK}await inSpan("request", async () => { ${CHAIN} ${rest} });`;
  const DOORS = {
    record: { source: `${ASK}${CHAIN} process.exit(4);`, run: (team) => team.run("record", ...AGENT) },
    startRecording: {
      source: `import { startRecording } from "rewind-otel"; startRecording(); ${ASK}${CHAIN} process.exit(4);`,
      run: (team) => team.node(),
    },
    "the span processor": { source: `${inApp("")} process.exit(4);`, run: (team) => team.node() },
  };

  for (const [door, { source, run }] of Object.entries(DOORS)) {
    it(`${door}: uploads at exit; with S3 down or refusing writes the agent runs on and is told, and upload makes up for it`, async () => {
      const team = await setUp(source);
      s3.fault = () => "down";
      const told = await run(team);
      expect(told.code).to.equal(4);
      expect(told.stderr)
        .to.include("the recording is incomplete")
        .and.include(`upload ${team.spools()[0]} --store ${team.store}`);
      s3.fault = undefined;
      expect((await team.run("upload", ...team.spools())).code).to.equal(0);
      expect(await team.run("replay", "latest", ...AGENT)).to.include({ code: 4, stdout: told.stdout });

      expect((await run(team)).stderr).to.not.include("warning:");
      expect((await team.json("list")).map(({ totals }) => totals.modelCalls)).to.eql([6, 6]);
      expect(team.spools()).to.have.length(1);

      s3.fault = ({ method }) => method === "PUT" && 403;
      const refused = await run(team);
      expect(refused.code).to.equal(4);
      expect(refused.stdout.match(/\n/g)).to.have.length(6);
      expect(refused.stderr).to.include("the recording is incomplete").and.include("HTTP 403");
      expect(team.spools()).to.have.length(2);
    });
  }

  it("has the processor's spans in the bucket after forceFlush, so that a kill loses none", async () => {
    const flush = "await trace.getTracerProvider().getDelegate().forceFlush();";
    const team = await setUp(`${inApp(flush)} ${flush} process.kill(process.pid, "SIGKILL");`);
    expect((await team.node()).signal).to.equal("SIGKILL");
    expect((await team.json("list")).map(({ spans }) => spans)).to.eql([7]);
    expect(team.spools()).to.eql([]);
  });

  it("makes one whole session of spans that are spread over two receivers, though one is killed", async () => {
    const team = await setUp();
    const [{ stdout, bodies }, doomed, survivor] = await Promise.all([spansOfRun(team), collect(team), collect(team)]);
    const odd = bodies.filter((_, index) => index % 2 === 1);
    const even = bodies.filter((_, index) => index % 2 === 0);
    const [inFlight, ...acknowledged] = odd.reverse();
    for (const body of [...acknowledged, even[1]]) expect((await doomed.send(body)).status).to.equal(200);

    s3.fault = async () => {
      doomed.child.kill("SIGKILL");
      await doomed.done;
    };
    await rejection(doomed.send(inFlight));
    s3.fault = undefined;
    const answers = await Promise.all([...even.reverse(), inFlight, even[0]].map(survivor.send));
    expect(answers.map(({ status }) => status)).to.eql(answers.map(() => 200));

    const [session, ...others] = await team.json("list");
    expect(others).to.eql([]);
    expect(session).to.include({ spans: bodies.length, fidelity: "exact" });
    await expectReplay(team, session.id, stdout);
  });

  it("answers 503 while S3 is down or refuses writes, and loses nothing that it acknowledged", async () => {
    const team = await setUp();
    const [{ stdout, bodies }, receiver] = await Promise.all([spansOfRun(team), collect(team)]);
    const faults = [undefined, "down", 403, undefined, 503];
    const refused = [];
    for (const [index, body] of bodies.entries()) {
      s3.fault = () => faults[index];
      const { status } = await receiver.send(body);
      expect(status).to.equal(faults[index] ? 503 : 200);
      if (status === 503) refused.push(body);
    }
    s3.fault = undefined;
    expect(refused).to.have.length(3);
    for (const body of refused) expect((await receiver.send(body)).status).to.equal(200);
    await receiver.printed(`Cannot write to the store ${team.store}`);
    receiver.child.kill("SIGKILL");
    await expectReplay(team, "latest", stdout);

    s3.fault = () => "down";
    const unstarted = await team.run("collect", "--port", "0");
    expect(unstarted.code).to.equal(2);
    expect(unstarted.stderr).to.include("AWS_ENDPOINT_URL_S3");
  });
});
