import fs from "node:fs";
import http2 from "node:http2";
import { expect } from "chai";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { rewindInProcess, start, writeFiles } from "../support/cli.js";
import { listening, nonce, startProvider, startServer } from "../support/servers.js";
import { PASSWORD, startPostgres } from "./support/database-servers.js";
import { installPackages, productionAgent } from "./support/packages.js";

async function replays(agent) {
  const recorded = succeeded(await agent.record());
  expect(succeeded(await agent.replay())).to.equal(recorded);
  return recorded;
}

describe("the clients of a production agent", () => {
  before(installPackages);

  it("replays the Bedrock client on HTTP/2, with no credentials", async () => {
    let requests = 0;
    const server = http2.createServer(async (request, response) => {
      await request.toArray();
      response.end(JSON.stringify({ output: { message: { content: [{ text: `${++requests} ${nonce()}` }] } } }));
    });
    const keyless = { AWS_ENDPOINT_URL: `http://127.0.0.1:${await listening(server)}`, AWS_REGION: "us-east-1" };
    const env = {
      ...keyless,
      AWS_ACCESS_KEY_ID: "test-id-0123456789",
      AWS_SECRET_ACCESS_KEY: "test-secret-0123456789",
    };
    const source = `import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
      const client = new BedrockRuntimeClient();
      for (const text of ["one", "two"]) {
        const { output } = await client.send(new ConverseCommand({ modelId: "m", messages: [{ role: "user", content: [{ text }] }] }));
        console.log(output.message.content[0].text);
      }`;
    const noMetadata = { AWS_EC2_METADATA_DISABLED: "true" };
    const agent = await productionAgent(source, {
      env: { ...env, ...noMetadata },
      keyless: { ...keyless, ...noMetadata },
    });
    expect(await replays(agent)).to.match(/^1 \w+\n2 \w+\n$/);
    expect(requests).to.equal(2);
  });

  it("leaves nock's mocks working, and sends the other requests where they were going", async () => {
    const server = await startServer((_, response) => response.end(nonce()));
    const source = `import http from "node:http";
      import { text } from "node:stream/consumers";
      import nock from "nock";
      nock("http://127.0.0.1:9").get("/").reply(200, "mocked");
      const get = (url) => new Promise((resolve, reject) => http.get(url, resolve).on("error", reject)).then(text);
      console.log(await get("http://127.0.0.1:9"), await get(process.env.SERVER_URL), await (await fetch(process.env.SERVER_URL)).text());`;
    expect(await replays(await productionAgent(source, server))).to.match(/^mocked \w{12} \w{12}\n$/);
    expect(server.requests).to.have.length(2);
  });

  it("keeps a turn that returns the AI SDK's stream open through its last callback, and no longer", async () => {
    const provider = await startProvider();
    const agent = await productionAgent(`import { withSession, wrapTool } from "rewind-otel";
      import { AsyncResource } from "node:async_hooks"; import { setTimeout as sleep } from "node:timers/promises";
      import { openai } from "@ai-sdk/openai"; import { streamText } from "ai";
      const save = wrapTool("save", async (text) => text);
      let later;
      const result = await withSession("c", { input: 1 }, () => {
        later = AsyncResource.bind((work) => work());
        return streamText({ model: openai.chat("gpt-4o-mini"), prompt: "asked", onFinish: () => sleep(50).then(() => save("in time")) });
      });
      await sleep(50);
      for await (const _ of result.textStream);
      await sleep(0);
      await later(() => save("too late"));`);
    succeeded(await start(process.execPath, ["agent.mjs"], { cwd: agent.cwd, env: provider.env }).done);
    const { steps } = await agent.json("inspect", "c");
    expect(steps.map(({ kind }) => kind)).to.eql(["model", "tool"]);
    expect((await agent.rewind("show", "c", "1")).stdout).to.include("in time");
  });

  it("lets a client send that waits for its socket to connect", async () => {
    const source = `import http from "node:http";
      const request = http.request(process.env.SERVER_URL, { method: "POST" }, (response) => response.pipe(process.stdout));
      request.on("socket", (socket) => socket.once("connect", () => request.end("late")));`;
    const server = await startServer(({ body }, response) => response.end(body));
    expect(await replays(await productionAgent(source, server))).to.equal("late");
  });

  it("serves the libSQL client with no file", async () => {
    const agent = await productionAgent(`import { createClient } from "@libsql/client";
      const db = createClient({ url: "file:app.db" });
      await db.batch(["create table if not exists notes (text text)", { sql: "insert into notes values (?)", args: ["one"] }], "write");
      const transaction = await db.transaction();
      await transaction.execute("insert into notes values ('undone')");
      await transaction.rollback();
      console.log(JSON.stringify((await db.execute("select text from notes")).rows));`);
    expect(succeeded(await agent.record())).to.equal('[{"text":"one"}]\n');
    agent.edit("export default { tool() {} };", "adapters.mjs");
    const { skipped, divergence } = await agent.json("replay", "s", "--adapters", "adapters.mjs");
    expect([skipped[0].reason, divergence]).to.eql(["no-adapter", null]);
    fs.rmSync(`${agent.cwd}/app.db`);
    expect([succeeded(await agent.replay()), fs.existsSync(`${agent.cwd}/app.db`)]).to.eql([
      '[{"text":"one"}]\n',
      false,
    ]);
  });

  describe("above Postgres", () => {
    let server, env;
    before(async () => {
      server = await startPostgres();
      env = { DATABASE_URL: `postgres://app:${PASSWORD}@127.0.0.1:${server.port}/postgres` };
    });
    after(() => server?.stop());

    it("serves Drizzle and Kysely on one pool, with no address in the environment", async () => {
      const source = `import { drizzle } from "drizzle-orm/node-postgres";
        import { pgTable, serial, text, timestamp } from "drizzle-orm/pg-core";
        import { Kysely, PostgresDialect } from "kysely";
        import pg from "pg";
        const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
        await pool.query("create table if not exists notes (id serial, text text, at timestamptz default now())");
        const notes = pgTable("notes", { id: serial(), text: text(), at: timestamp({ withTimezone: true }) });
        console.log(await drizzle(pool).transaction((outer) => outer.transaction((inner) => inner.insert(notes).values({ text: "one" }).returning())));
        const kysely = new Kysely({ dialect: new PostgresDialect({ pool }) });
        console.log(await kysely.transaction().execute((one) => one.insertInto("notes").values({ text: "two" }).executeTakeFirst()));
        console.log(await kysely.selectFrom("notes").selectAll().execute());
        await kysely.destroy();`;
      const agent = await productionAgent(source, { env, keyless: {} });
      expect(await replays(agent)).to.match(/numInsertedOrUpdatedRows: 1n.*id: 2, text: 'two', at: \d{4}-/s);
    });

    it("stops a replay before a cursor, which works while it is recorded", async () => {
      const source = `import pg from "pg"; import Cursor from "pg-cursor";
        const client = new pg.Client(process.env.DATABASE_URL);
        await client.connect();
        await client.query("create table if not exists seen (id serial)");
        console.log(await client.query(new Cursor("insert into seen default values returning id")).read(5));
        await client.end();`;
      const agent = await productionAgent(source, { env, keyless: env });
      expect(succeeded(await agent.record())).to.equal("[ { id: 1 } ]\n");
      expect(await agent.replay()).to.include({ code: 3, stdout: "" });
      expect((await start(process.execPath, ["agent.mjs"], { cwd: agent.cwd, env }).done).stdout).to.equal(
        "[ { id: 2 } ]\n",
      );
    });
  });

  describe("under Jest in its CommonJS mode", () => {
    const jest = (cwd, env) =>
      start(process.execPath, ["../node_modules/jest/bin/jest.js", "--runInBand"], { cwd, env }).done;

    it("records and replays in two files, beside fake timers", async () => {
      const test = (name) => `const { withRecording } = require("rewind-otel/testing");
        const Database = require("better-sqlite3"); ${FETCH_ASK}
        const db = new Database("${name}.db");
        db.exec("create table if not exists notes (text text)");
        test("asks", () => withRecording("${name}", async () => {
          const answer = await ask("at " + Date.now());
          expect(db.prepare("insert into notes values (?)").run(answer)).toEqual({ changes: 1, lastInsertRowid: 1 });
        }));
        test("waits", () => (jest.useFakeTimers({ now: 0, doNotFake: ["nextTick", "setImmediate"] }), withRecording("${name}-waits", async () => {
          const later = new Promise((resolve) => setTimeout(resolve, 60_000));
          jest.advanceTimersByTime(60_000);
          expect(await later.then(() => Date.now())).toBe(60_000);
        })));`;
      const provider = await startProvider();
      const { cwd } = await productionAgent("", provider, {
        "package.json": "{}",
        "a.test.js": test("a"),
        "b.test.js": test("b"),
      });
      succeeded(await jest(cwd, provider.env));
      succeeded(await jest(cwd, { ...provider.keyless, CI: "true" }));
      expect(provider.requests).to.have.length(2);
    });

    it("runs a promoted test, which fails when the agent changes", async () => {
      const source = (question) => `${FETCH_ASK} console.log(await ask("${question}"));`;
      const agent = await productionAgent(source("hello"), await startProvider(), { "package.json": "{}" });
      const { cwd } = agent;
      succeeded(await agent.record());
      succeeded(
        await rewindInProcess(["promote", "s", "--runner", "jest", "--out", "test", "--", "node", "agent.mjs"], {
          cwd,
        }),
      );
      succeeded(await jest(cwd));
      writeFiles(cwd, { "agent.mjs": source("goodbye") });
      const { code, stderr } = await jest(cwd);
      expect([code, stderr.includes("{+goodbye+}")], stderr).to.eql([1, true]);
    });
  });
});
