import { execFileSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { expect } from "chai";
import * as z from "zod";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { startUi } from "../../dist/src/ui/server/server.js";
import { cleanEnv, tempDir } from "../support/cli.js";
import { chat, editFile, toolCall, writeSession } from "../support/scripted-session.js";
import { API_KEY, startProvider, startServer } from "../support/servers.js";

const FORK = { session: "first", step: 0, spanId: "00000000000000b0", edits: { system: "Be kind." } };

describe("the server of the web page", () => {
  let dir;
  let ui;
  beforeEach(() => {
    dir = tempDir();
    writeSession(dir, "first", [chat(), toolCall("weather", { city: "Paris" }, "Sunny")]);
  });
  afterEach(() => ui.close());

  /** `ask` sends what the page would, with some headers replaced, or left out when they are undefined. */
  async function serve(env, commandOperation = () => {}) {
    const store = openStore(path.join(dir, ".rewind"));
    ui = await startUi({ store, port: 0, env: cleanEnv(env), pasteable: (advice) => advice, commandOperation });
    const { origin, searchParams } = new URL(ui.url);
    const own = { origin, authorization: `Bearer ${searchParams.get("token")}` };
    async function ask(name, input, replaced, method = "POST") {
      const headers = JSON.parse(JSON.stringify({ ...own, ...replaced }));
      const request = http.request(`${origin}/${name && `api/${name}`}`, { method, headers, agent: false });
      const [response] = await once(request.end(JSON.stringify(input)), "response");
      const text = Buffer.concat(await response.toArray()).toString();
      return { status: response.statusCode, text, json: name && JSON.parse(text) };
    }
    return { ask, store };
  }

  it("makes no call for a request with the wrong host, origin or token, and one for the page's own", async () => {
    const provider = await startProvider();
    const { ask, store } = await serve(provider.env);
    const refused = [
      [403, { host: "shop.example", origin: "http://shop.example" }],
      [403, { host: "localhost.shop.example", origin: "http://localhost.shop.example" }],
      [403, { origin: "http://shop.example" }],
      [403, { origin: provider.url }],
      [403, { origin: "null" }],
      [403, { origin: undefined }],
      [401, { authorization: "Bearer wrong" }],
      [401, { authorization: undefined }],
    ];
    for (const [status, headers] of refused) {
      for (const name of ["forkCall", "step"]) expect((await ask(name, FORK, headers)).status, name).to.equal(status);
    }
    expect((await ask("forkCall", undefined, {}, "GET")).status).to.equal(404);
    expect(provider.requests).to.have.length(0);

    const { json: id } = await ask("forkCall", FORK, { host: "localhost:8000", origin: "http://localhost:8000" });
    expect(await store.list()).to.have.members(["first", id]);
    expect(provider.requests.map(({ body }) => JSON.parse(body).messages[0].content)).to.eql(["Be kind."]);
  });

  it("serves the empty page without the token, but only under a loopback name", async () => {
    const { ask } = await serve();
    const { status, text } = await ask("", undefined, { origin: undefined, authorization: undefined }, "GET");
    expect(status).to.equal(200);
    expect(text).to.include("default-src 'none'").and.not.include(new URL(ui.url).searchParams.get("token"));
    expect((await ask("", undefined, { origin: undefined, host: "shop.example" }, "GET")).status).to.equal(403);
  });

  it("keeps the key from the page, even when the provider quotes it", async () => {
    const provider = await startServer(({ headers }, response) => {
      response.writeHead(401, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: `Wrong key: ${headers.authorization}` } }));
    });
    const { ask } = await serve(provider.env);
    const { json: id } = await ask("forkCall", FORK);
    expect(provider.requests[0].headers.authorization).to.include(API_KEY);
    const answers = await Promise.all(
      ["forkedCall", "overview", "step", "family"].map((name) => ask(name, { session: id, step: 0 })),
    );
    for (const { text } of answers) expect(text).to.include("Wrong key").and.not.include(API_KEY);
    expect((await ask("overview", { session: API_KEY })).text)
      .to.include("no session")
      .and.not.include(API_KEY);
  });

  it("refuses a fork that it cannot make as asked, and saves nothing", async () => {
    editFile(path.join(writeSession(dir, "altered", [chat(), chat({ answer: "Yes" })]), "agent.jsonl"), "Yes", "Nay");
    const provider = await startProvider();
    const { ask, store } = await serve(provider.keyless);
    const reasons = [
      ["OPENAI_API_KEY is not set", {}],
      ['Unrecognized key: "baseUrl"', { edits: { baseUrl: provider.url } }],
      ["expected string", { edits: { system: 1 } }],
      ["no message 9", { edits: { setMessage: [{ index: 9, text: "Hi" }] } }],
      ["no longer the call", { spanId: "another" }],
      ["must be a whole number", { step: -1 }],
      ["was altered", { session: "altered" }],
    ];
    for (const [reason, change] of reasons)
      expect((await ask("forkCall", { ...FORK, ...change })).json.message).to.include(reason);
    expect(await store.list()).to.eql(["altered", "first"]);
    expect(provider.requests).to.have.length(0);
  });

  it("answers a command's operation only if it reads", async () => {
    const { ask } = await serve({}, (effects) => ({ name: effects, effects, input: z.object({}), run: () => "ran" }));
    expect((await ask("reads", {})).json).to.equal("ran");
    for (const name of ["writes", "runs-agent"]) expect((await ask(name, {})).status, name).to.equal(404);
  });

  it("opens sessions by id, and never by path", async () => {
    const elsewhere = writeSession(tempDir(), "private", [chat()]);
    const { ask } = await serve();
    for (const id of [elsewhere, path.relative(path.join(dir, ".rewind"), elsewhere)]) {
      expect((await ask("overview", { session: id })).json.message).to.include("There is no session");
    }
  });

  it("sends a session again only when it has changed", async () => {
    const { ask } = await serve();
    const { version } = (await ask("overview", { session: "first" })).json;
    expect((await ask("overview", { session: "first", version })).json).to.equal(null);
    editFile(path.join(dir, ".rewind/first/agent.jsonl"), "Sunny", "Rainy all day");
    expect((await ask("overview", { session: "first", version })).json.diagnosis.integrity).to.equal("altered");
  });

  it("writes a command that a shell reads back as the very edits, with no control code in it", async () => {
    const system = "It's $HOME `id`\n\u001b[201~\t\u202e: rewind-otel list";
    const { ask } = await serve();
    const edits = { system, setMessage: [{ index: 1, text: "" }] };
    const { json: command } = await ask("forkCommand", { ...FORK, edits });
    expect(command).not.to.match(/[^\P{Cc}\n]|\u202e/u);
    const words = execFileSync("bash", ["-c", `printf '%s\\0' ${command}`], { encoding: "utf8" }).split("\0");
    const flags = ["--system", system, "--set-message", "1", ""];
    expect(words).to.eql(["rewind-otel", "fork", "first", "0", ...flags, "--", "node", "agent.mjs", ""]);
  });
});
