import fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import { agentProject, FETCH_ASK, roundTrip, succeeded } from "../support/agent.js";
import { allText, tempDir } from "../support/cli.js";
import { answerModel, nonce, startServer } from "../support/servers.js";

const GET = `const get = async (path, headers) => (await fetch(process.env.SERVER_URL + path, { headers })).text();`;
const counting = () => startServer((_, response, index) => response.end(`answer ${index}`));
const [ANN, BOB, EVE] = ["a1Rk7Lm3Np5Rt9Vb2H", "b2Xc4Vb8Nt6Zr2Lm9Q", "e3Hj4Kd6Fg0Ys1Aw7P"];

/** Answers with the number of the value that the request holds. */
const byValue = (values) => (request, response) => {
  const asked = decodeURIComponent(request.url) + request.rawHeaders;
  response.end(`answer ${values.findIndex((value) => asked.includes(value))}`);
};

/** An agent that makes `call` for each of the values that it is given, and prints each answer. */
async function recordedFor(call, values, flags = []) {
  const source = `${GET} console.error((await Promise.all(process.env.V.split(",").map(async (v) => ${call}))).join("\\n"));`;
  const agent = agentProject(source, await startServer(byValue(values)));
  succeeded(await agent.record(flags, { env: { V: values.join() } }));
  const replay = (given, more = [], env = {}) =>
    agent.replay(["--ignore-output", ...more], { env: { V: given.join(), ...env } });
  return { agent, replay };
}
const answers = ({ stderr }) => stderr.match(/(?<=^answer )\d/gm)?.join("");

describe("requests that differ outside their bodies", () => {
  for (const name of ["x-tenant-id", "range", "x-tenant-key", "x-traceability-lot"]) {
    it(`get their own answers by ${name}, and another value is drift`, async () => {
      const { replay } = await recordedFor(`get("/a", { "${name}": v, traceparent: process.pid })`, [ANN, BOB]);
      expect(answers(await replay([BOB, ANN]))).to.equal("10");
      const drifted = await replay([ANN, EVE]);
      expect(drifted.code).to.equal(3);
      expect(drifted.stderr).to.include(`the header ${name}`);
      expect(await replay([ANN, EVE], ["--ignore-header", name.toUpperCase()])).to.include({ code: 0 });
    });
  }

  it("are drift when a condition of `*` is added or taken away", async () => {
    const { replay } = await recordedFor('get("/a", v === "plain" ? {} : { "if-match": v })', ["*", "plain"]);
    succeeded(await replay(["plain", "*"]));
    for (const both of ["*", "plain"]) expect((await replay([both, both])).stderr).to.include("the header if-match");
  });

  it("are mentioned when a header is new whose name may or may not be a credential's", async () => {
    const { replay } = await recordedFor('get("/a", v === "plain" ? {} : { "x-tenant-key": v })', ["plain"]);
    expect((await replay(["acme"])).stderr).to.include("its x-tenant-key header differs");
  });

  it("are told apart by a credential header, of which a new one is only mentioned", async () => {
    const { replay } = await recordedFor('get("/a", { authorization: "Bearer " + v })', [ANN, BOB]);
    expect(answers(await replay([BOB, ANN]))).to.equal("10");
    const rotated = await replay([EVE, BOB]);
    expect(rotated.code).to.equal(0);
    expect(rotated.stderr).to.include("its authorization header differs");
  });

  it("are told apart by a model call's header, of which a new one is only mentioned", async () => {
    const call =
      'fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: JSON.stringify({ model: "m", messages: [] }), headers: { "x-tenant": v } })';
    const { replay } = await recordedFor(`(await ${call}).text()`, ["ann", "bob"]);
    expect(answers(await replay(["bob", "ann"]))).to.equal("10");
    const changed = await replay(["eve", "bob"]);
    succeeded(changed);
    expect(changed.stderr).to.include("its x-tenant header differs");
  });
});

describe("hidden values", () => {
  const CASES = {
    "a token in a query": ['get("/a?token=" + v)', [ANN, BOB, EVE], []],
    "a pattern's match": ['get("/a/" + v)', ["ACME-1", "ACME-2", "ACME-3"], ["--redact", "ACME-\\d+"]],
    "an address": [
      'get("/a?to=" + encodeURIComponent(v))',
      ["ann@a.no", "bob@a.no", "eve@a.no"],
      ["--redact-preset", "email,card"],
    ],
  };
  for (const [name, [call, [first, second, other], flags]] of Object.entries(CASES)) {
    it(`stay distinct for ${name}`, async () => {
      const { agent, replay } = await recordedFor(call, [first, second], flags);
      expect(allText(`${agent.cwd}/.rewind`)).not.to.include(second.slice(0, 6));
      const swapped = await replay([second, first]);
      expect([swapped.code, answers(swapped)]).to.eql([0, "10"]);
      expect(swapped.stderr).not.to.include("lacks the key");
      expect(await replay([first, other])).to.include({ code: 3 });
    });
  }

  it("stay distinct for words in a variable that may hold a key, which replay stands in for", async () => {
    const agent = agentProject(`${GET} await get("/a/" + process.env.TENANT_KEY);`, await counting());
    await agent.record([], { env: { TENANT_KEY: "acme-north" } });
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("acme-north");
    const codes = [];
    for (const TENANT_KEY of ["acme-north", undefined, "acme-south"])
      codes.push((await agent.replay([], { env: { TENANT_KEY } })).code);
    expect(codes).to.eql([0, 0, 3]);
  });

  it("replay when the agent keeps a token that it was given in a variable", async () => {
    const server = await startServer((_, response) => response.end(JSON.stringify({ access_token: ANN })));
    await roundTrip(
      `${GET} process.env.CRM_TOKEN = JSON.parse(await get("/login")).access_token; await get("/a/" + process.env.CRM_TOKEN);`,
      server,
    );
  });

  it("are paired one to one on a machine without the key, which says so and writes nothing", async () => {
    const { replay } = await recordedFor('get("/a?token=" + v)', [ANN, BOB, ANN]);
    const HOME = tempDir();
    const elsewhere = await replay([ANN, BOB, ANN], [], { HOME });
    expect([elsewhere.code, answers(elsewhere)]).to.eql([0, "010"]);
    expect(elsewhere.stderr).to.include("lacks the key");
    expect(fs.readdirSync(HOME)).to.eql([]);
    expect(await replay([ANN, BOB, BOB], [], { HOME })).to.include({ code: 3 });
  });

  it("are checked on any machine that has the team's key, which is not stored", async () => {
    const agent = agentProject(`${GET} await get("/a?token=" + process.env.V);`, await counting());
    const env = (V) => ({ env: { V, HOME: tempDir(), REWIND_REDACTION_KEY: "the team's own" } });
    await agent.record([], env(ANN));
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("team's own");
    expect([(await agent.replay([], env(ANN))).code, (await agent.replay([], env(BOB))).code]).to.eql([0, 3]);
  });

  it("keep the shape that a log-in needs, and stay off the disk wherever the agent takes them", async () => {
    const [cookie, token, signature] = [1, 2, 3].map(() => `k7${nonce()}${nonce()}`);
    const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
    const server = await startServer((request, response) => {
      if (request.url.startsWith("/v1")) return answerModel(request, response);
      response.setHeader("set-cookie", [`sid=${cookie}; Path=/; HttpOnly`, "lang=nb"]);
      response.end(
        JSON.stringify({ token, id_token: `${part({ alg: "HS256" })}.${part({ exp: 4102444800 })}.${signature}` }),
      );
    });
    const { agent, stdout } = await roundTrip(
      `${GET} ${FETCH_ASK} const login = await fetch(process.env.SERVER_URL + "/login");
      const jar = login.headers.getSetCookie().map((line) => line.split(";")[0]);
      await get("/echo/" + jar[0].slice(4), { cookie: jar.join("; ") });
      const { token, id_token } = await login.json();
      await get("/bot/" + token + "/me", { authorization: "Basic " + btoa("ann:" + token) });
      await ask("my token is " + token + " and " + id_token);
      console.log(jar[0].split("=")[0], jar[1], JSON.parse(Buffer.from(id_token.split(".")[1], "base64url")).exp);`,
      server,
    );
    expect(stdout).to.equal("sid lang=nb 4102444800\n");
    expect(allText(`${agent.cwd}/.rewind`)).not.to.match(
      new RegExp([cookie, token, signature, btoa(`ann:${token}`)].join("|")),
    );
    expect((await agent.replay()).stderr).not.to.match(/header differs|lacks the key/);
  });

  it("stay off the disk in an axios error, a tool's pieces and bytes, a compressed request and the command", async () => {
    const server = await startServer((_, response) => response.writeHead(500, { "set-cookie": `a=${BOB}` }).end());
    const agent = agentProject(
      `import axios from "axios"; import { gzipSync } from "node:zlib"; import { wrapTool } from "rewind-otel";
      const { MY_TOKEN: key, SERVER_URL: url } = process.env;
      const headers = { Cookie: "sid=" + "${ANN}".toUpperCase(), "X-Auth-Token": "${EVE}".toUpperCase() };
      await wrapTool("crm", () => axios.get(url, { proxy: false, headers }))().catch((error) => console.log(error.status));
      for await (const _ of wrapTool("cat", async function* () { yield key.slice(0, 9); yield key.slice(9); })());
      await wrapTool("read", async () => Buffer.from("\\0\\0\\0" + key))();
      await fetch(url, { method: "POST", headers: { "content-encoding": "gzip" }, body: gzipSync(key) });`,
      server,
      { command: ["env", "MY_TOKEN=firsthalfsecondhalf", "node", "agent.mjs"] },
    );
    succeeded(await agent.record());
    expect(String(gunzipSync(server.requests[1].body))).to.equal("firsthalfsecondhalf");
    const forms = [ANN, BOB, EVE, "firsthalf", "secondhalf", btoa("firsthalf"), gzipSync("").toString("base64", 0, 3)];
    expect(allText(`${agent.cwd}/.rewind`)).not.to.match(new RegExp(forms.join("|"), "i"));
    expect(succeeded(await agent.replay())).to.equal("500\n");
  });

  it("are reported by doctor only where one was replaced", async () => {
    const { agent } = await roundTrip(`${GET} await get("/a");`, await counting());
    expect((await agent.json("doctor", "s")).redacted.flatMap(({ steps }) => steps)).to.eql([]);
  });
});
