import http from "node:http";
import https from "node:https";
import { createRequire } from "node:module";
import { expect } from "chai";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { allText, start } from "../support/cli.js";
import { API_KEY, listening, nonce, startProvider } from "../support/servers.js";
import { installPackages, productionAgent, productionPackages } from "./support/packages.js";

const TLS = { ciphers: "PSK", maxVersion: "TLSv1.2" };

/** Greets, echoes with a nonce, and closes when told to. `heard` is what it was sent. */
async function startSockets(server = http.createServer()) {
  const { WebSocketServer } = createRequire(`${await productionPackages()}/`)("ws");
  const [heard, provider] = [[], await startProvider()];
  const verifyClient = ({ req }) => req.url !== "/private";
  let greeted;
  const other = new Promise((resolve) => {
    greeted = resolve;
  });
  new WebSocketServer({ server, verifyClient, perMessageDeflate: true }).on("connection", (socket, { url }) => {
    heard.push("open");
    const greet = () => socket.send(`welcome to ${url.split("?")[0]} ${nonce()}`);
    // On a busy machine the other connection may come much later.
    if (url === "/slow") other.then(() => setTimeout(greet, 200));
    else greeted(setTimeout(greet));
    socket.on("message", (data, isBinary) => {
      heard.push(isBinary ? data.length : String(data));
      if (String(data) === "bye") socket.close(4000, nonce());
      else socket.send(isBinary ? data : `${data} ${nonce()}`);
    });
  });
  const address = { WS: `${server instanceof https.Server ? "wss" : "ws"}://127.0.0.1:${await listening(server)}` };
  return { heard, env: { ...provider.env, ...address }, keyless: { ...provider.keyless, ...address } };
}

const HELPERS = `${FETCH_ASK}
const next = (socket, type = "message") => new Promise((resolve) => socket.addEventListener(type, resolve, { once: true }));
const say = async (socket, data) => (socket.send(data), (await next(socket)).data);`;
const CLIENTS = { "the ws package": `import WebSocket from "ws"; ${HELPERS}`, "the global class": HELPERS };

for (const [name, client] of Object.entries(CLIENTS)) {
  describe(`a WebSocket of ${name}`, () => {
    before(installPackages);

    it("replays text, bytes, a close and a refusal, in the order that they came", async () => {
      const source = `${client}
        const [slow, quick] = ["/slow", "/quick?api_key=" + process.env.OPENAI_API_KEY].map((path) => new WebSocket(process.env.WS + path));
        await Promise.all([slow, quick].map(async (socket) => console.log((await next(socket)).data)));
        quick.binaryType = "arraybuffer";
        console.log(await say(quick, "héllo ☀"), new Uint8Array(await say(quick, new Uint8Array(70_000).fill(255))).at(69_999));
        quick.send("bye");
        const { code, reason } = await next(quick, "close");
        console.log(code, reason, (await next(new WebSocket(process.env.WS + "/private"), "error")).type);
        slow.close();`;
      const server = await startSockets();
      const agent = await productionAgent(source, server);
      const recorded = succeeded(await agent.record());
      expect(recorded).to.match(/^welcome to \/quick \w+\nwelcome to \/slow \w+\nhéllo ☀ \w+ 255\n4000 \w+ error\n$/);
      expect(succeeded(await agent.replay())).to.equal(recorded);
      expect(allText(`${agent.cwd}/.rewind`)).not.to.include(API_KEY);

      agent.edit(source.replace("héllo", "goodbye"));
      expect((await agent.replay()).stderr).to.include("{+goodbye+}");
      expect(server.heard).to.eql(["open", "open", "héllo ☀", 70_000, "bye"]);
    });

    it("sends a fork's new message only when asked", async () => {
      const source = `${client}
        const text = await ask("What shall I say?");
        const socket = new WebSocket(process.env.WS);
        await next(socket);
        console.log(await say(socket, text));
        socket.close();`;
      const server = await startSockets();
      const agent = await productionAgent(source, server);
      succeeded(await agent.record());
      expect(await agent.fork(["0", "--response", "new"])).to.include({ code: 3 });
      expect(server.heard).to.have.length(2);
      expect(succeeded(await agent.fork(["0", "--response", "new", "--tool-miss", "live"]))).to.match(/^new \w+\n$/);
      expect(server.heard.slice(2)).to.eql(["open", "new"]);
    });
  });
}

describe("a WebSocket over TLS", () => {
  before(installPackages);

  it("keeps the client's own options, in a test that imports the package last", async () => {
    const server = await startSockets(https.createServer({ ...TLS, pskCallback: () => Buffer.alloc(16, 1) }));
    const { cwd } = await productionAgent(`${CLIENTS["the ws package"]}
      import { withRecording } from "rewind-otel/testing";
      const tls = { ...${JSON.stringify(TLS)}, checkServerIdentity() {}, pskCallback: () => ({ psk: Buffer.alloc(16, 1), identity: "me" }) };
      await withRecording("secure", async () => {
        const socket = new WebSocket(process.env.WS, tls);
        await next(socket);
        console.log(await say(socket, "secret"));
        socket.close();
        await next(socket, "close");
      });`);
    const run = async () => succeeded(await start(process.execPath, ["agent.mjs"], { cwd, env: server.env }).done);
    expect(await run())
      .to.match(/^secret \w+\n$/)
      .and.equal(await run());
    expect(server.heard).to.eql(["open", "secret"]);
  });
});
