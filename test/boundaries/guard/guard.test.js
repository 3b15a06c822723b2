import dgram from "node:dgram";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { expect } from "chai";
import { RunNetwork } from "../../../dist/src/boundaries/guard/run-network.js";
import { AllowedHosts } from "../../../dist/src/boundaries/guard/target.js";
import { ASK, agentProject, roundTrip } from "../../support/agent.js";
import { start, tempDir } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";

/** Counts connections, and closes each at once. */
async function startListener(...address) {
  const server = net.createServer((socket) => {
    server.seen++;
    socket
      .on("error", () => {})
      .resume()
      .end("hello");
  });
  await once(server.listen(...address).unref(), "listening");
  return Object.assign(server, { seen: 0 });
}

/** Counts packets, and answers each as a name server that knows no name. */
async function startNameServer() {
  const socket = dgram.createSocket("udp4", (query, { port, address }) => {
    socket.seen++;
    if (query.length > 12) socket.send(query.fill(Buffer.from([0x81, 0x83]), 2, 4), port, address);
  });
  await once(socket.bind(0, "127.0.0.1").unref(), "listening");
  return Object.assign(socket, { seen: 0 });
}

describe("network guard", () => {
  for (const transport of ["TCP", "Unix"]) {
    it(`blocks a write to a ${transport} connection that was opened before the run`, async () => {
      const heard = [];
      const server = net.createServer((socket) =>
        socket.on("data", (text) => heard.push(String(text)) && socket.end()),
      );
      const place = transport === "TCP" ? [0, "127.0.0.1"] : [path.join(tempDir(), "queue.sock")];
      await once(server.listen(...place).unref(), "listening");
      const { port } = server.address();
      const { cwd } = agentProject(`import { once } from "node:events";
        import net from "node:net";
        const load = () => import("rewind-otel/testing");
        ${port ? "" : "await load();"}
        const queue = net.connect(...${JSON.stringify(port ? [port, "127.0.0.1"] : place)}).on("error", () => {}).resume();
        await once(queue, "connect");
        await (await load()).withRecording("s", () => new Promise((resolve) => queue.on("close", resolve).write("pay")));`);
      const run = () => start(process.execPath, ["agent.mjs"], { cwd }).done;
      const [recorded, replayed] = [await run(), await run()];
      expect(recorded.stderr).to.include(`${port ? `127.0.0.1:${port}` : place} is not recorded`);
      expect(replayed.stderr).to.include("Replay blocked");
      expect([recorded.code, replayed.code, heard]).to.eql([0, 1, ["pay"]]);
    });
  }

  it("warns of other traffic on record, and blocks it on replay unless it is allowed", async () => {
    const socketPath = path.join(tempDir(), "db.sock");
    const listeners = [startListener(0, "127.0.0.1"), startListener(0, "127.0.0.1"), startListener(socketPath)];
    const [database, ofTool, unix, udp] = await Promise.all([...listeners, startNameServer()]);
    const [port, toolPort, udpPort] = [database, ofTool, udp].map((server) => server.address().port);
    const provider = await startProvider();
    const agent = agentProject(
      `${ASK}
      import dgram from "node:dgram";
      import { Resolver } from "node:dns/promises";
      import { once } from "node:events";
      import http from "node:http";
      import net from "node:net";
      import tls from "node:tls";
      import { wrapTool } from "rewind-otel";
      const report = (work) => work.then(() => "sent", ({ code }) => code === "ERR_REWIND_BLOCKED" ? "blocked" : "sent");
      const use = (socket) => once(socket.resume?.() ?? socket, "close");
      const udp = dgram.createSocket("udp4").unref();
      const resolver = new Resolver();
      resolver.setServers(["127.0.0.1:${udpPort}"]);
      const lookup = (_name, options, done) => {
        console.error("looked up");
        options.all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);
      };
      await wrapTool("query", () => report(use(net.connect(${toolPort}, "127.0.0.1"))))();
      console.log(
        await report(use(net.connect(${port}, "127.0.0.1").end("early"))),
        await report(use(tls.connect(${port}, "127.0.0.1"))),
        await report(use(http.get("http://127.0.0.1:${port}", { createConnection: (options) => net.connect(options) }))),
        await report(use(http.request("http://127.0.0.1:${port}").setHeader("Upgrade", "websocket").end())),
        await report(use(net.connect({ host: "db.test", port: ${port}, lookup }))),
        await report(use(http.get({ socketPath: ${JSON.stringify(socketPath)} }))),
        await report(new Promise((done, fail) => udp.send("x", ${udpPort}, "127.0.0.1", (e) => (e ? fail(e) : done())))),
        await report(resolver.resolve4("name.test")),
      );
      await ask("hi");`,
      provider,
    );
    const counts = () => [database.seen, ofTool.seen, unix.seen, udp.seen, provider.requests.length];
    const hosts = [`127.0.0.1:${port}`, "db.test", socketPath, `127.0.0.1:${udpPort}`, "name.test"];
    const suggested = (text) => [...text.matchAll(/--allow-host (\S+)/g)].map(([, host]) => host);

    const recorded = await agent.record();
    expect(recorded.stdout, recorded.stderr).to.equal(`${Array(8).fill("sent").join(" ")}\n`);
    expect(counts()).to.deep.equal([5, 1, 1, 2, 1]);
    expect(suggested(recorded.stderr)).to.deep.equal(hosts.with(1, `db.test:${port}`));
    expect((await agent.rewind("doctor", "s")).stdout).to.include(`127.0.0.1:${port}`);

    expect((await agent.json("inspect", "s")).fidelity).to.equal("incomplete");

    // A replay stops at the first traffic that is not allowed, before any of it is sent.
    const allowing = (some) => agent.replay(some.flatMap((host) => ["--allow-host", host]));
    const sent = [
      [5, 1, 1, 2, 1],
      [9, 1, 1, 2, 1],
      [14, 1, 1, 2, 1],
      [19, 1, 2, 2, 1],
      [24, 1, 3, 3, 1],
    ];
    for (const [at, host] of hosts.entries()) {
      const replayed = await allowing(hosts.slice(0, at));
      expect(replayed).to.include({ code: 3, stdout: "" });
      expect(suggested(replayed.stderr)[0]).to.include(host);
      expect(replayed.stderr.includes("looked up")).to.equal(at > 1);
      expect(counts()).to.deep.equal(sent[at]);
    }

    for (const allowed of [
      await allowing([...hosts, new URL(provider.url).host]),
      await agent.replay(["--run-effects"]),
    ]) {
      expect(allowed, allowed.stderr).to.include({ code: 0, stdout: recorded.stdout });
      expect(allowed.stderr).to.include("matched");
    }
    expect(counts()).to.deep.equal([34, 1, 5, 7, 1]);

    const refused = await agent.replay(["--allow-host", "postgres://db"]);
    expect([refused.code, refused.stdout]).to.deep.equal([2, ""]);
    for (const server of [database, ofTool, unix, udp]) server.close();
  });

  it("lets the agent call its own servers, in any process and under tsx", async () => {
    const server = `${ASK}
      import http from "node:http";
      export const serve = (ready) => {
        const server = http.createServer(async (request, response) => response.end(await ask(request.url)));
        return server.listen(0, "127.0.0.1", () => ready("http://127.0.0.1:" + server.address().port)).unref();
      };`;
    const child = `import { serve } from "./server.mjs"; serve((url) => process.send(url)).ref();
      process.on("disconnect", () => process.exit());`;
    const { agent, stdout, recorded, replayed } = await roundTrip(
      `import { fork } from "node:child_process";
      import { once } from "node:events";
      import axios from "axios";
      import { serve } from "./server.mjs";
      const here = await new Promise(serve);
      const child = fork("child.mjs");
      const [there] = await once(child, "message");
      console.log(await (await fetch(here + "/a")).text(), (await axios.get(there + "/b")).data);
      child.disconnect();`,
      await startProvider(),
      { files: { "server.mjs": server, "child.mjs": child }, command: ["../node_modules/.bin/tsx", "agent.mjs"] },
    );
    expect(stdout).to.match(/You said \/a .* You said \/b/);
    expect(recorded.stderr + replayed.stderr).not.to.include("--allow-host");
    expect((await agent.json("inspect", "s")).steps.map(({ kind }) => kind)).to.deep.equal(["model", "model"]);
  });

  it("matches an allowed host by name and port", () => {
    const allowed = new AllowedHosts(["DB.test:5432", "localhost:6379", "[2001:db8::1]:80", "cache.test"]);
    const has = (host, port) => allowed.has({ transport: "tcp", host, port });
    expect([has("db.test", 5432), has("::1", 6379), has("2001:db8::1", 80), has("cache.test", 1)]).not.to.include(
      false,
    );
    expect([has("db.test", 5433), has("127.0.0.1", 5432), has("a.cache.test", 1)]).not.to.include(true);
    for (const bad of ["", "db:0", "db:70000", "*.test", "a b"])
      expect(() => new AllowedHosts([bad])).to.throw("cannot use");
  });

  it("allows the addresses that an allowed name resolved to", () => {
    const network = new RunNetwork(["db.test:5432"]);
    const reported = [];
    const replaying = { unrecorded: () => "block", blocked: (address) => reported.push(address) };
    const check = (port) => network.check({ transport: "tcp", host: "192.0.2.1", port }, replaying);
    expect(check(5432).message).to.include("192.0.2.1:5432");
    network.noteLookup("db.test", ["192.0.2.1"]);
    expect(check(5432)).to.equal(undefined);
    expect(check(80).message).to.include("db.test:80");
    expect(reported).to.deep.equal(["192.0.2.1:5432", "db.test:80"]);
  });
});
