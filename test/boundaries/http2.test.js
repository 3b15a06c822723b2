import http2 from "node:http2";
import grpc from "@grpc/grpc-js";
import { expect } from "chai";
import { agentProject, roundTrip, succeeded } from "../support/agent.js";
import { allText } from "../support/cli.js";
import { API_KEY, answerModel, listening, nonce } from "../support/servers.js";

const serverAt = (url, requests) => ({ requests, env: { URL: url }, keyless: { URL: url } });

async function startHttp2(handle) {
  const requests = [];
  const server = http2.createServer((request, response) => handle(request, response, requests.push(request)));
  return serverAt(`http://127.0.0.1:${await listening(server)}`, requests);
}

const SESSION = `import http2 from "node:http2";
const session = http2.connect(process.env.URL);
const send = (path, body, headers) => session.request({ ":method": "POST", ":path": path, ...headers }).end(body);
const textOf = async (stream) => Buffer.concat(await stream.toArray()).toString();`;

describe("HTTP/2 [both Nodes]", () => {
  it("replays parallel streams, their headers and trailers, and one that is reset", async () => {
    const server = await startHttp2(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      if (request.url === "/reset")
        return request.stream.on("error", () => {}).close(http2.constants.NGHTTP2_REFUSED_STREAM);
      response.writeHead(201, { "x-id": nonce() }).addTrailers({ "x-sum": nonce() });
      response.write(body);
      setTimeout(() => response.end(nonce()), request.url === "/slow" ? 60 : 0);
    });
    const source = `${SESSION}
      await Promise.all(["/slow", "/quick"].map(async (path) => {
        const stream = send(path, "sent to " + path, { authorization: "Bearer ${API_KEY}" });
        stream.on("response", (head) => console.log(head[":status"], head["x-id"]));
        stream.on("trailers", (trailers) => console.log(trailers["x-sum"]));
        console.log(await textOf(stream));
      }));
      console.log(await textOf(send("/reset")).catch(({ code }) => code));
      session.close();`;
    const { agent, stdout } = await roundTrip(source, server);
    expect(stdout).to.match(
      /^201 \w{12}\n.*sent to \/quick.*\n\w{12}\nsent to \/slow\w{12}\nERR_HTTP2_STREAM_ERROR\n$/s,
    );
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include(API_KEY);

    agent.edit(source.replace("sent to", "meant for"));
    expect(await agent.replay()).to.include({ code: 3 });
    expect(server.requests).to.have.length(3);
  });

  it("makes a model call a model step, which a fork edits and sends", async () => {
    const server = await startHttp2(async (request, response) => {
      request.body = Buffer.concat(await request.toArray());
      await answerModel(request, response);
    });
    const { agent } = await roundTrip(
      `${SESSION}
      const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "hello" }] });
      console.log(JSON.parse(await textOf(send("/v1/chat/completions", body))).choices[0].message.content);
      session.close();`,
      server,
    );
    expect(succeeded(await agent.fork(["0", "--append-user", "again"]))).to.include("You said again");
  });

  it("lets a two-way stream work while it is recorded, and stops a replay before it", async () => {
    const server = await startHttp2((request, response) => request.pipe(response.writeHead(200)));
    const source = `${SESSION}
      const stream = session.request({ ":method": "POST", ":path": "/talk" });
      stream.write("ping");
      stream.once("data", () => stream.end("pong")).on("data", (text) => console.log(String(text)));
      stream.on("end", () => session.close());`;
    const agent = agentProject(source, server);
    expect(succeeded(await agent.record())).to.equal("ping\npong\n");
    const replayed = await agent.replay();
    expect(replayed.stderr).to.include("before its request had ended");
    expect([replayed.code, server.requests.length]).to.eql([3, 1]);
  });
});

describe("gRPC", () => {
  const SERVICE = `Object.fromEntries(["One", "Many", "Fail", "Talk"].map((name) => [name, {
    path: "/test.Shop/" + name, requestStream: name === "Talk", responseStream: /Many|Talk/.test(name),
    requestSerialize: Buffer.from, requestDeserialize: String, responseSerialize: Buffer.from, responseDeserialize: String,
  }]))`;
  const CLIENT = `import grpc from "@grpc/grpc-js";
    const client = new (grpc.makeGenericClientConstructor(${SERVICE}))(process.env.URL, grpc.credentials.createInsecure());`;
  let real, server;

  beforeEach(async () => {
    const requests = [];
    const answer = (text) => requests.push(text) && `${text} ${nonce()}`;
    real = new grpc.Server();
    real.addService(new Function(`return ${SERVICE}`)(), {
      One: ({ request }, done) => done(null, answer(request)),
      Fail: ({ request }, done) => done({ code: grpc.status.NOT_FOUND, details: answer(request) }),
      Many: (call) => call.write(answer("first"), () => call.write(answer("second"), () => call.end())),
      Talk: (call) => call.on("data", (text) => call.write(answer(text))).on("end", () => call.end()),
    });
    const credentials = grpc.ServerCredentials.createInsecure();
    const port = await new Promise((resolve) => real.bindAsync("127.0.0.1:0", credentials, (_, at) => resolve(at)));
    server = serverAt(`127.0.0.1:${port}`, requests);
  });
  afterEach(() => real.forceShutdown());

  it("replays answers, streams and statuses", async () => {
    const { stdout } = await roundTrip(
      `${CLIENT}
      console.log(await new Promise((resolve) => client.One("one", (_, answer) => resolve(answer))));
      for await (const answer of client.Many("many")) console.log(answer);
      console.log(await new Promise((resolve) => client.Fail("lost", ({ code, details }) => resolve(code + " " + details))));
      client.close();`,
      server,
    );
    expect(stdout).to.match(/^one \w+\nfirst \w+\nsecond \w+\n5 lost \w+\n$/);
  });

  it("stops a replay before a two-way stream", async () => {
    const agent = agentProject(
      `${CLIENT} for await (const text of client.Talk().end("hi")) console.log(text); client.close();`,
      server,
    );
    expect(succeeded(await agent.record())).to.match(/^hi /);
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
    expect(server.requests).to.eql(["hi"]);
  });
});
