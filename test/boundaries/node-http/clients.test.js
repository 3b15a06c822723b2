import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { roundTrip } from "../../support/agent.js";
import { allText } from "../../support/cli.js";
import { answerModel, nonce, startServer } from "../../support/servers.js";

const PRELUDE = `
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import axios from "axios";
import nodeFetch from "node-fetch";
const base = process.env.SERVER_URL;
const text = async (response) => Buffer.concat(await response.toArray()).toString();
const answer = async (request) => text((await once(request, "response"))[0]);
`;
/** A shared key needs no certificate, and fails unless the agent's TLS options are used. */
const TLS = { ciphers: "PSK-AES128-GCM-SHA256", maxVersion: "TLSv1.2" };

describe("node:http: clients", () => {
  it("records and replays axios, node-fetch and plain requests", async () => {
    const server = await startServer((request, response) => {
      const { url, method, body } = request;
      if (url.startsWith("/v1/")) return answerModel(request, response);
      if (url === "/moved") return response.writeHead(302, { location: "/echo" }).end("elsewhere");
      if (url === "/empty") return response.writeHead(204).end();
      if (url === "/gzip")
        return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(`zip ${nonce()}`));
      if (url === "/twice") return response.writeHead(418, "Tea", ["X-Tag", "a", "X-Tag", "b"]).end();
      response.end(`${method} ${body.toString("hex")} ${request.headersDistinct["x-tag"] ?? ""} ${nonce()}`);
    });
    const source = `${PRELUDE}
      const chat = { model: "m", messages: [{ role: "user", content: "çay" }] };
      const headers = { authorization: "Bearer hidden-value" };
      console.log((await axios.post(base + "/v1/chat/completions", chat, { headers })).data.choices[0].message.content);
      console.log((await axios.get(base + "/moved")).data, (await axios.get(base + "/gzip")).data);
      console.log(await (await nodeFetch(base + "/gzip")).text());
      console.log(await (await nodeFetch(base + "/echo", { method: "PUT", body: Buffer.from([255, 0]) })).text());
      console.log((await axios.get(base + "/empty")).status, (await axios.head(base + "/echo")).status);

      const [twice] = await once(http.get(base + "/twice", { agent: false }), "response");
      console.log(twice.resume().statusCode, twice.statusMessage, twice.rawHeaders.slice(0, 4).join());

      const pieces = http.request(base + "/echo", { method: "POST", headers: { "x-tag": ["1", "2"] } });
      pieces.write("0\\r\\n\\r\\n");
      console.log(await answer(pieces.end("!")));

      const polite = http.request(base + "/echo", { method: "POST", headers: { expect: "100-continue" } });
      console.log(await answer(polite.on("continue", () => polite.end("A"))));

      const { AsyncLocalStorage } = await import("node:async_hooks");
      const local = new AsyncLocalStorage();
      const seen = (id) => new Promise((done) => local.run(id, () =>
        http.get(base + "/echo", (response) => response.resume().on("end", () => done(local.getStore())))));
      console.log(...(await Promise.all([seen("first"), seen("second")])));

      http.get(base + "/echo", (response) => response.on("data", () => process.exit()));`;
    const { agent, stdout, recorded } = await roundTrip(source, server);
    expect(stdout.replace(/[\da-f]{12}(?=[\s)])(?! 1,2)/g, "N").split("\n")).to.deep.equal([
      "You said çay (N)",
      "GET   N zip N",
      "zip N",
      "PUT ff00  N",
      "204 200",
      "418 Tea X-Tag,a,X-Tag,b",
      "POST 300d0a0d0a21 1,2 N",
      "POST 41  N",
      "first second",
      "",
    ]);
    expect(recorded.stderr).not.to.include("rewind-otel: warning");
    expect(server.requests[0].headers.authorization).to.equal("Bearer hidden-value");
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("hidden-value");
    expect(server.requests[1].socket, "a kept-alive socket").to.equal(server.requests[0].socket);
    const { steps } = await agent.json("inspect", "s");
    expect(steps.map(({ kind }) => kind)).to.deep.equal(["model", ...Array(13).fill("http")]);
    const cutShort = steps.filter(({ outcome }) => outcome !== "complete").map(({ name }) => name.split("/")[1]);
    expect(cutShort, "axios drops the body of a redirect").to.deep.equal(["moved"]);

    agent.edit(source.replace("çay", "kahve"));
    const drifted = await agent.replay();
    expect([drifted.code, server.requests.length]).to.deep.equal([3, 14]);
  });

  it("goes live through the client's own agent, with its TLS options and proxy", async () => {
    const pskCallback = () => Buffer.from("shared");
    const secure = https.createServer({ ...TLS, pskCallback }, (_, response) => response.end(`secure ${nonce()}`));
    let tunnels = 0;
    const proxy = http.createServer((request, response) => response.end(`proxied ${request.url} ${nonce()}`));
    proxy.on("connect", (_, socket) => {
      tunnels++;
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const onward = net.connect(secure.address().port, "127.0.0.1");
      for (const end of [socket, onward]) end.on("error", () => {});
      socket.pipe(onward).pipe(socket);
    });
    await Promise.all([secure, proxy].map((server) => once(server.listen(0, "127.0.0.1").unref(), "listening")));
    const origin = `127.0.0.1:${secure.address().port}`;

    const { stdout, recorded, agent } = await roundTrip(`${PRELUDE}
      const pskCallback = () => ({ psk: Buffer.from("shared"), identity: "agent" });
      const httpsAgent = new https.Agent({ ...${JSON.stringify(TLS)}, pskCallback, checkServerIdentity() {} });
      const proxy = { protocol: "http", host: "127.0.0.1", port: ${proxy.address().port} };
      console.log(await answer(https.get("https://${origin}/a", { agent: httpsAgent })));
      console.log((await axios.get("https://${origin}/b", { httpsAgent, proxy })).data);
      console.log((await axios.get("http://${origin}/c", { proxy })).data);`);
    expect(stdout).to.match(/^secure \w+\nsecure \w+\nproxied http:\S+\/c \w+\n$/);
    expect(recorded.stderr).not.to.include("rewind-otel: warning");
    expect(tunnels).to.equal(1);
    const { steps } = await agent.json("inspect", "s");
    expect(steps.map(({ name }) => name)).to.deep.equal(["a", "b", "c"].map((path) => `GET ${origin}/${path}`));
    for (const server of [secure, proxy]) server.close();
  });

  it("keeps streams live, and replays timeouts, aborts and socket errors", async () => {
    const closed = await startServer(() => {});
    await closed.close();
    let stream;
    const server = await startServer((request, response) => {
      const { url, socket } = request;
      if (url === "/stream") stream = response;
      if (["/stream", "/stall", "/cut", "/reset"].includes(url)) response.write("one");
      if (url === "/cut") socket.end();
      if (url === "/reset") stream = socket;
      if (url === "/hang-up") socket.destroy();
      if (url === "/large") response.end("x".repeat(3_000_000));
      if (url !== "/seen") return;
      if (stream instanceof net.Socket) stream.resetAndDestroy();
      else stream.write("two", () => stream.end("three"));
      response.end();
    });
    const { stdout, agent } = await roundTrip(
      `${PRELUDE}
      const failure = (error) => console.log(error.code, error.message.replace(/:\\d+/, ""));
      const watch = (path, onChunk) => new Promise((done) => {
        const events = [];
        const request = http.get(base + path, (response) => {
          response.on("data", (chunk) => events.push(String(chunk)));
          response.once("data", () => onChunk?.(request));
          response.on("error", (error) => events.push("response:" + error.message));
          response.on("close", () => done(console.log(events.join())));
        });
        request.on("error", (error) => events.push("request:" + error.code));
      });
      const tell = () => http.get(base + "/seen", (response) => response.resume());
      await watch("/stream", tell);
      await watch("/cut");
      await watch("/reset", tell);
      await watch("/stall", (request) => request.destroy());
      await watch("/stall", (request) => request.setTimeout(30, () => request.destroy()));
      await axios.get(base + "/never", { timeout: 200 }).catch(failure);
      await nodeFetch(base + "/never", { signal: AbortSignal.timeout(200) }).catch(({ name }) => console.log(name));
      await axios.get(base + "/hang-up").catch(failure);
      await axios.get("${closed.url}").catch(failure);
      await answer(http.get(base + "/unsent").destroy()).catch(failure);
      console.log((await answer(http.get(base + "/large"))).length);`,
      server,
    );
    expect(stdout.trim().split("\n")).to.deep.equal([
      "one,two,three",
      "one,response:aborted",
      "one,request:ECONNRESET,response:aborted",
      "one,response:aborted",
      "one,response:aborted",
      "ECONNABORTED timeout of 200ms exceeded",
      "AbortError",
      "ECONNRESET socket hang up",
      "ECONNREFUSED connect ECONNREFUSED 127.0.0.1",
      "ECONNRESET socket hang up",
      "3000000",
    ]);
    const { steps } = await agent.json("inspect", "s");
    expect(steps.filter(({ outcome }) => outcome === "aborted")).to.have.length(4);
  });
});
