import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { buildSync } from "esbuild";
import { agentProject, roundTrip } from "../../support/agent.js";
import { allText, project, ROOT, start, tempDir } from "../../support/cli.js";
import { API_KEY, answerModel, nonce, startProvider, startServer } from "../../support/servers.js";

/** A shared key needs no certificate, and fails unless the agent's TLS options are used. */
const TLS = { ciphers: "PSK-AES128-GCM-SHA256", maxVersion: "TLSv1.2" };

let bundle;

/** Undici as a published agent carries it: minified, on one line, with no package around it. */
function bundledUndici() {
  const entry = process.env.UNDICI ?? path.join(ROOT, "node_modules/undici");
  bundle ??= buildSync({ entryPoints: [entry], bundle: true, minify: true, platform: "node", write: false });
  return { "vendor.cjs": bundle.outputFiles[0].text };
}

const PRELUDE = `
import { Readable, Writable } from "node:stream";
import undici from "./vendor.cjs";
const base = process.env.SERVER_URL;
const text = async (pending) => (await pending).body.text();
const chat = (content) => JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
const answer = async (pending) => JSON.parse(await text(pending)).choices[0].message.content;
`;

async function listening(server, ...address) {
  await once(server.listen(...address).unref(), "listening");
  return server;
}

const lines = (stdout) => stdout.replace(/\b[\da-f]{12}\b/g, "N").split("\n");

describe("undici", () => {
  it("records and replays each way of calling it, with streams, aborts and errors", async () => {
    let held;
    let busy = 2;
    const server = await startServer((request, response) => {
      const { url, method, body } = request;
      if (url.startsWith("/v1/")) return answerModel(request, response);
      if (url === "/moved") return response.writeHead(302, { location: "/gzip" }).end();
      if (url === "/gzip") return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(`z ${API_KEY}`));
      if (url === "/twice") return response.writeHead(418, "Tea", ["X-Tag", "a", "X-Tag", "b"]).end();
      if (url === "/big") return response.end(Buffer.alloc(3_000_000, "x"));
      if (url === "/busy") return response.writeHead(busy-- > 0 ? 503 : 200).end(nonce());
      if (url === "/cut") return response.write("half", () => request.socket.destroy());
      if (url === "/silent") return;
      if (url === "/form") return response.end(String(/name="file"; filename="a.txt".*inside/s.test(body)));
      if (url === "/held") held = response;
      if (url === "/held") return response.write("first");
      if (url === "/release") held.end("second");
      response.end(`${method} ${url} ${body} ${nonce()}`);
    });
    const source = `${PRELUDE}
      import { wrapTool } from "rewind-otel";
      const { fetch, request, Agent, Client, Pool, RetryAgent, FormData, errors } = undici;
      const failure = (pending) => pending.then(() => "no error", (error) => error.cause ?? error);
      const post = { method: "POST", body: chat("çay"), headers: { authorization: "Bearer hidden" + "-value" } };
      const fetched = await fetch(base + "/v1/chat/completions", { ...post, dispatcher: new Agent() });
      console.log((await fetched.json()).choices[0].message.content);
      console.log(await answer(request(base + "/v1/chat/completions", post)));
      console.log((await (await fetch(base + "/moved")).text()).slice(0, 2) + "ok");
      const twice = await request(base + "/twice");
      console.log(twice.statusCode, twice.headers["x-tag"].join(), await text(twice), (await text(request(base + "/big"))).length);
      console.log(await text(request(base + "/up", { method: "PUT", query: { a: 1 }, body: Readable.from(["x", "y"]) })));
      const form = new FormData();
      form.append("file", new Blob(["inside"]), "a.txt");
      console.log(await text(request(base + "/form", { method: "POST", body: form })));
      await undici.stream(base + "/to", {}, () => new Writable({ write: (chunk, _, done) => done(console.log(String(chunk))) }));

      for await (const chunk of (await request(base + "/held")).body) {
        console.log(String(chunk));
        if (String(chunk) === "first") await text(request(base + "/release"));
      }
      const control = new AbortController();
      const aborted = (await fetch(base + "/held", { signal: control.signal })).body.getReader();
      await aborted.read();
      control.abort();
      console.log((await failure(aborted.read())).name, (await failure(request("http://127.0.0.1:9/"))).code);
      const cut = await failure(text(request(base + "/cut")));
      console.log(cut.code, cut instanceof errors.SocketError);
      console.log((await failure(request(base + "/silent", { signal: AbortSignal.timeout(30) }))).name !== undefined);
      const retrying = new RetryAgent(new Agent(), { minTimeout: 1, statusCodes: [503] });
      console.log(await text(retrying.request({ origin: base, path: "/busy", method: "GET" })));

      const pool = new Pool(base, { connections: 1 });
      const get = (path) => text(pool.request({ path, method: "GET" }));
      console.log((await Promise.all([get("/a"), wrapTool("look", get)("/b"), get("/c")])).join("\\n"));
      const client = new Client(base);
      text(client.request({ path: "/last", method: "POST", body: Readable.from(["z"]) })).then(console.log);
      await client.close();`;
    const { agent, stdout, recorded } = await roundTrip(source, server, { files: bundledUndici() });
    expect(lines(stdout)).to.deep.equal([
      "You said çay (N)",
      "You said çay (N)",
      "z ok",
      "418 a,b  3000000",
      "PUT /up?a=1 xy N",
      "true",
      "GET /to  N",
      "first",
      "second",
      "AbortError ECONNREFUSED",
      "UND_ERR_SOCKET true",
      "true",
      "N",
      "GET /a  N",
      "GET /b  N",
      "GET /c  N",
      "POST /last z N",
      "",
    ]);
    expect(recorded.stderr).not.to.include("--allow-host");
    expect(server.requests[0].headers.authorization).to.equal("Bearer hidden-value");
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("hidden-value");
    const pooled = server.requests.filter(({ url }) => /^\/[abc]$/.test(url));
    expect(new Set(pooled.map(({ socket }) => socket)).size, "one kept-alive socket").to.equal(1);
    const { steps } = await agent.json("inspect", "s");
    expect(steps.slice(0, 3).map(({ kind }) => kind)).to.deep.equal(["model", "model", "http"]);
    expect(steps.filter(({ within }) => within !== null).map(({ name }) => name.slice(-2))).to.deep.equal(["/b"]);
    expect(steps.filter(({ kind }) => kind !== "tool")).to.have.length(server.requests.length + 1);
  });

  it("serves a compressed response to the global fetch, when the agent has changed over to that", async () => {
    const server = await startServer((_, response) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(nonce())),
    );
    const print = "console.log(await (await fetch(process.env.SERVER_URL)).text());";
    const agent = agentProject(`import { fetch } from "undici"; ${print}`, server);
    const { stdout } = await agent.record();
    agent.edit(print);
    expect(stdout).to.match(/^[\da-f]{12}\n$/);
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("is blocked in a replay, even on an open connection, when its dispatcher is older than our import", async () => {
    const server = await startServer((_, response) => response.end("live"));
    const cwd = project({
      "a.mjs": `await fetch("http://127.0.0.1:9").catch(() => {});
        const { Client } = await import("undici");
        const client = new Client(process.env.SERVER_URL);
        const get = async () => (await client.request({ path: "/", method: "GET" })).body.text();
        const { withRecording } = await import("rewind-otel/testing");
        for (const _ of ["record", "replay"]) await withRecording("s", () => get().catch(() => "swallowed"));`,
    });
    const { code, stderr } = await start(process.execPath, ["a.mjs"], { cwd, env: server.env }).done;
    expect(stderr).to.include("Replay blocked");
    expect([code, server.requests.length]).to.deep.equal([1, 1]);
  });

  it("goes live with the agent's TLS options, proxy and Unix socket, and sends a fork's edit the same way", async () => {
    const [provider, elsewhere] = await Promise.all([startProvider(), startProvider(() => "from elsewhere")]);
    const hello = (request, response) => response.end(`${request.url} ${nonce()}`);
    const socketPath = path.join(tempDir(), "api.sock");
    const secure = await listening(
      https.createServer({ ...TLS, pskCallback: () => Buffer.alloc(16, 1) }, hello),
      0,
      "127.0.0.1",
    );
    const unix = await listening(http.createServer(hello), socketPath);
    const tunnels = [];
    const proxy = await listening(http.createServer(), 0, "127.0.0.1");
    proxy.on("connect", ({ url }, socket) => {
      tunnels.push(url);
      const upstream = net.connect(Number(url.split(":")[1]), "127.0.0.1");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      for (const end of [socket, upstream]) end.on("error", () => {}).unref();
      socket.pipe(upstream).pipe(socket);
    });
    const source = `${PRELUDE}
      const { request, Agent, Client, ProxyAgent } = undici;
      const pskCallback = () => ({ psk: Buffer.alloc(16, 1), identity: "me" });
      const lookup = (_, { all }, done) => all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);
      const connect = { ...${JSON.stringify(TLS)}, pskCallback, lookup, checkServerIdentity() {} };
      console.log(await text(request("https://localhost:${secure.address().port}/tls", { dispatcher: new Agent({ connect }) })));
      const overUnix = new Agent({ connect: { socketPath: ${JSON.stringify(socketPath)} } });
      console.log(await text(request("http://localhost/unix", { dispatcher: overUnix })));
      const call = { origin: base, path: "/v1/chat/completions", method: "POST", body: chat("hi") };
      const proxied = new ProxyAgent({ uri: "http://127.0.0.1:${proxy.address().port}", proxyTunnel: true });
      console.log(await answer(proxied.request(call)));
      console.log(await answer(new Client(base).request(call)));
      await proxied.close();`;
    const { agent, stdout } = await roundTrip(source, provider, { files: bundledUndici() });
    expect(lines(stdout)).to.deep.equal(["/tls N", "/unix N", "You said hi (N)", "You said hi (N)", ""]);
    expect(tunnels).to.deep.equal([new URL(provider.url).host]);

    const fork = (...flags) =>
      agent.rewind("fork", "s", "2", ...flags, "--", "env", `SERVER_URL=${provider.url}`, "node", "agent.mjs");
    const edited = await fork("--append-user", "again");
    expect(lines(edited.stdout), edited.stderr).to.include("You said again (N)");
    const moved = await fork("--base-url", `${elsewhere.url}/v1`);
    expect(moved.stdout, moved.stderr).to.include("from elsewhere\nfrom elsewhere\n");
    expect(tunnels).to.deep.equal([provider, provider, elsewhere].map(({ url }) => new URL(url).host));
    expect(elsewhere.requests.map(({ headers }) => headers.host)).to.deep.equal(Array(2).fill(tunnels[2]));
    for (const server of [secure, unix, proxy]) server.close();
  });
});
