import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import * as z from "zod";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { findCommand, JOBS } from "../../dist/src/cli/command-table.js";
import * as browse from "../../dist/src/operations/page/browse.js";
import { callForks } from "../../dist/src/operations/page/call-forks.js";
import * as investigations from "../../dist/src/operations/page/investigations.js";
import { startUi } from "../../dist/src/ui/server/server.js";
import { allText, cleanEnv, rewindJson, tempDir, writeFiles } from "../support/cli.js";
import { failedAgent } from "../support/failed-agent.js";
import { chat, editFile, toolCall, writeSession } from "../support/scripted-session.js";
import { API_KEY, startProvider, startServer } from "../support/servers.js";

const FORK = { session: "first", span: "00000000000000b0", edits: { system: "Be kind." }, after: null };
const TEAM = { host: "0.0.0.0", tokenEnv: "TEAM_TOKEN" };
const TEAM_TOKEN = "0123456789abcdef";
const PAGE_ROUTES = [
  ...Object.values({ ...browse, ...investigations, ...callForks().operations }).map(({ name }) => name),
  "about",
];

describe("the server of the web page", () => {
  let dir;
  let ui;
  beforeEach(() => {
    dir = tempDir();
    writeSession(dir, "first", [chat(), toolCall("weather", { city: "Paris" }, "Sunny")]);
  });
  afterEach(() => ui.close());

  /** `ask` sends what the page would, with some headers replaced, or left out when they are undefined. */
  async function serve(env, options) {
    const store = openStore(path.join(dir, ".rewind"));
    const commandOperation = async (name) => (await findCommand(name)?.load())?.operation;
    const invocation = { program: "rewind-otel" };
    ui = await startUi({
      store,
      port: 0,
      env: cleanEnv({ TEAM_TOKEN, ...env }),
      invocation,
      commandOperation,
      ...options,
    });
    const { port, searchParams } = new URL(ui.url);
    const origin = `http://127.0.0.1:${port}`;
    const own = { origin, authorization: `Bearer ${searchParams.get("token") ?? TEAM_TOKEN}` };
    async function ask(name, input, replaced, method = "POST") {
      const headers = JSON.parse(JSON.stringify({ ...own, ...replaced }));
      const request = http.request(`${origin}/${name && `api/${name}`}`, { method, headers, agent: false });
      const [response] = await once(request.end(JSON.stringify(input)), "response");
      const text = Buffer.concat(await response.toArray()).toString();
      const json = name && JSON.parse(text);
      return { status: response.statusCode, text, json, result: json?.result };
    }
    /** Gives the fork when it has ended, or why it did not begin. */
    async function fork(input, headers) {
      const { status, json } = await ask("startFork", input, headers);
      for (; status === 200; await setTimeout(10)) {
        const { result } = await ask("lastFork", input);
        if (!result.isRunning) return result;
      }
      return { error: json };
    }
    return { ask, fork, store };
  }

  it("makes no call for a request with the wrong host, origin or token, and one for the page's own", async () => {
    const provider = await startProvider();
    const { ask, fork, store } = await serve(provider.env);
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
      for (const name of ["startFork", "row"]) expect((await ask(name, FORK, headers)).status, name).to.equal(status);
    }
    expect((await ask("startFork", undefined, {}, "GET")).status).to.equal(404);
    expect(provider.requests).to.have.length(0);

    const { id } = (await fork(FORK, { host: "localhost:8000", origin: "http://localhost:8000" })).result;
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
    const { ask, fork } = await serve(provider.env);
    const { id } = (await fork(FORK)).result;
    const [{ span }] = (await ask("overview", { session: id })).result.rows;
    expect(provider.requests[0].headers.authorization).to.include(API_KEY);
    const asked = ["overview", "row", "family", "health"].map((name) => ask(name, { session: id, span }));
    const answers = await Promise.all([...asked, ask("lastFork", FORK)]);
    for (const { text } of answers) expect(text).to.include("Wrong key").and.not.include(API_KEY);
    expect((await ask("overview", { session: API_KEY })).text)
      .to.include("no session")
      .and.not.include(API_KEY);
  });

  it("refuses a fork that it cannot make as asked, and saves nothing", async () => {
    editFile(path.join(writeSession(dir, "altered", [chat(), chat({ answer: "Yes" })]), "agent.jsonl"), "Yes", "Nay");
    const provider = await startProvider();
    const { fork, store } = await serve(provider.keyless);
    const reasons = [
      ["OPENAI_API_KEY is not set", {}],
      ['Unrecognized key: "baseUrl"', { edits: { baseUrl: provider.url } }],
      ["expected string", { edits: { system: 1 } }],
      ["no message 9", { edits: { setMessage: [{ index: 9, text: "Hi" }] } }],
      ["has 1 text block", { edits: { setMessage: [{ index: 1, block: 1, text: "Hi" }] } }],
      ["no step with the span", { span: "another" }],
      ["was altered", { session: "altered" }],
    ];
    let after = null;
    for (const [reason, change] of reasons) {
      const { id = after, error } = await fork({ ...FORK, after, ...change });
      expect(error.message).to.include(reason);
      after = id;
    }
    expect(await store.list()).to.eql(["altered", "first"]);
    expect(provider.requests).to.have.length(0);
  });

  it("answers a command's operation only if it reads", async () => {
    const { ask } = await serve(
      {},
      { commandOperation: (effects) => ({ name: effects, effects, input: z.object({}), run: () => "ran" }) },
    );
    expect((await ask("reads", {})).result).to.equal("ran");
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
    const { version } = (await ask("overview", { session: "first" })).result;
    expect((await ask("overview", { session: "first", version })).result).to.equal(null);
    editFile(path.join(dir, ".rewind/first/agent.jsonl"), "Sunny", "Rainy all day");
    expect((await ask("overview", { session: "first", version })).result.session.integrity).to.equal("altered");
  });

  it("gives an operation's warnings with its result", async () => {
    editFile(path.join(writeSession(dir, "altered", [chat({ answer: "Yes" })]), "agent.jsonl"), "Yes", "Nay");
    const { json } = await (await serve()).ask("diff", { session: "first", other: "altered" });
    expect(json.warnings.join()).to.include('"altered" was altered').and.include("Unverified");
  });

  describe("for a team", () => {
    const ROUTES = [
      ...PAGE_ROUTES,
      ...Object.values(JOBS)
        .flat()
        .map(({ name }) => name),
    ];
    const INPUT = { ...FORK, other: "first", spans: [FORK.span], query: "Hi", id: "x", out: "out", yes: true };

    it("does not start on another address without a long token", async () => {
      const refusal = (env, options) =>
        serve(env, options).then(
          () => "started",
          ({ message }) => message,
        );
      await serve();
      expect(await refusal({}, { host: "0.0.0.0" })).to.include("needs a token");
      expect(await refusal({ TEAM_TOKEN: "short" }, TEAM)).to.include("16 characters");
      expect(await refusal({ TEAM_TOKEN: " " }, TEAM)).to.include("not set or is empty");
      expect(await refusal({}, { ...TEAM, host: " " })).to.include("--host takes");
    });

    it("gives no data on any route without the token, and none to another site", async () => {
      const { ask } = await serve({}, TEAM);
      for (const name of [...ROUTES, `about?token=${TEAM_TOKEN}`, "../.rewind/first/run.jsonl"]) {
        for (const authorization of [undefined, "Bearer ", `Bearer ${TEAM_TOKEN}0`]) {
          const { status, json } = await ask(name, INPUT, { authorization });
          expect([status, Object.keys(json)], name).to.eql([401, ["message", "next"]]);
        }
        expect((await ask(name, undefined, { authorization: undefined }, "GET")).status).to.equal(401);
      }
      expect((await ask("", undefined, { authorization: undefined }, "GET")).text)
        .not.to.include(dir)
        .and.not.include(TEAM_TOKEN);
      expect((await ask("about", {}, { origin: "http://shop.example" })).status).to.equal(403);
      expect((await ask("about", {}, { host: "team.test", origin: "https://team.test" })).status).to.equal(200);
    });

    for (const [how, options] of Object.entries({ "by default": TEAM, "on loopback when told": { readOnly: true } })) {
      it(`spends and writes nothing on any route, not even an index, ${how}`, async () => {
        writeSession(dir, "large", Array(1000).fill(toolCall("weather", "Oslo", "Rain")));
        writeFiles(dir, { "trace.json": failedAgent() });
        await rewindJson(["import", "trace.json"], { cwd: dir });
        for (const name of fs.readdirSync(dir, { recursive: true }).filter((name) => /index/.test(name)))
          fs.rmSync(path.join(dir, name), { recursive: true, force: true });
        const provider = await startProvider();
        const { ask } = await serve(provider.env, options);
        const before = allText(dir);
        const statuses = {};
        for (const name of ROUTES) statuses[name] = (await ask(name, INPUT)).status;
        await ui.close();
        expect(statuses).to.include({
          startFork: 403,
          cancelFork: 403,
          previewFork: 200,
          sessionTree: 200,
          triage: 200,
          delete: 404,
        });
        expect(allText(dir) === before).to.equal(true);
        expect(provider.requests).to.eql([]);

        await (await serve()).ask("sessionTree", {});
        expect(allText(dir) === before).to.equal(false);
      });
    }

    it("forks when it is told that it may", async () => {
      const { fork } = await serve((await startProvider(() => "Kindly")).env, { ...TEAM, readOnly: false });
      expect((await fork(FORK)).result.compared.b.text).to.equal("Kindly");
    });
  });
});
