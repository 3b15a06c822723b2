import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { createRewind, withSession, wrapTool } from "rewind-otel";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { parseTime } from "../../dist/src/base/time-spec.js";
import { listSessions } from "../../dist/src/catalog/listing.js";
import { tempDir } from "../support/cli.js";
import { rejection, request, setUp } from "../support/library.js";
import { chat, writeSession } from "../support/scripted-session.js";

describe("finding sessions", () => {
  it("filters by time, tag, attribute and text", async () => {
    const dir = tempDir();
    const store = path.join(dir, ".rewind");
    const { rewind } = await setUp(undefined, { store });
    const look = wrapTool("look", async () => ({ note: 'Say "Çay"\nplease' }));
    await rewind.recordRun({ id: "asked", tags: { "user.id": 7, plan: "pro" } }, (ctx) =>
      ctx.model.create(request("My Parcel")),
    );
    await withSession("looked", { store, input: { topic: "invoice" }, tags: { "user.id": 8 } }, look);
    writeSession(dir, "old", [chat({ "app.region": "eu" })], { at: "2025-01-05T12:00:00Z" });

    const CASES = [
      [{ since: "1h" }, ["looked", "asked"]],
      [{ until: "yesterday" }, ["old"]],
      [{ since: "2025-01-04", until: "2025-01-06" }, ["old"]],
      [{ where: ["user.id=7", "plan=pro"] }, ["asked"]],
      [{ where: { "user.id": 8, plan: "pro" } }, []],
      [{ where: ["model=gpt-4o-mini"], limit: 1 }, ["asked"]],
      [{ where: [" user.id = 7 "] }, ["asked"]],
      [{ where: ["model=4o"] }, []],
      [{ where: ["model ~= 4O"] }, ["asked", "old"]],
      [{ where: ["tool=look"] }, ["looked"]],
      [{ where: ["app.region=eu"] }, ["old"]],
      [{ where: ["constructor=x"] }, []],
      [{ grep: "you said my parcel" }, ["asked"]],
      [{ grep: '"çay"\nplease' }, ["looked"]],
      [{ grep: "invoice" }, ["looked"]],
    ];
    for (const [filter, ids] of CASES) {
      expect(
        (await rewind.listSessionSummaries(filter)).map(({ id }) => id),
        JSON.stringify(filter),
      ).to.deep.equal(ids);
    }
    for (const filter of [
      { since: "soon" },
      { until: "2026-02-31" },
      { where: ["user.id"] },
      { where: ["user.id~="] },
    ]) {
      expect((await rejection(rewind.listSessionSummaries(filter))).code).to.equal("BAD_INPUT");
    }
  });

  describe("by size", () => {
    function sized() {
      const dir = tempDir();
      const free = chat({ model: "local", usage: [9000, 10] });
      const parent = { id: "long", step: 0 };
      writeSession(dir, "dear", [chat({ usage: [90_000, 100] })], { at: "2025-01-01" });
      writeSession(dir, "long", [chat(), chat(), chat(), chat()], { at: "2025-01-02" });
      writeSession(dir, "unpriced", [free, free, free], { at: "2025-01-03" });
      writeSession(dir, "fork", [chat(), chat()], { at: "2025-01-04", facts: { parent } });
      return path.join(dir, ".rewind");
    }

    for (const [filter, options, ids] of [
      [{ minSteps: 3 }, {}, ["unpriced", "long"]],
      [{ sort: "time" }, {}, ["unpriced", "long", "fork", "dear"]],
      [{ sort: "cost" }, {}, ["dear", "long", "fork", "unpriced"]],
      [{ sort: "cost", limit: 1 }, {}, ["dear"]],
      [{ sort: "steps" }, {}, ["long", "unpriced", "fork", "dear"]],
      [{ sort: "duration", limit: 2 }, {}, ["long", "unpriced"]],
      [{ limit: 2 }, { forks: false }, ["unpriced", "long"]],
      [{ sort: "steps", limit: 3 }, { forks: false }, ["long", "unpriced", "dear"]],
    ]) {
      it(`lists ${JSON.stringify({ ...filter, ...options })}`, async () => {
        const { sessions } = await listSessions(openStore(sized()), filter, options);
        expect(sessions.map(({ id }) => id)).to.deep.equal(ids);
      });
    }

    it("deletes by an order only with a limit", async () => {
      const rewind = createRewind({ store: sized() });
      for (const filter of [{ sort: "cost" }, { minSteps: 0, sort: "time" }]) {
        expect((await rejection(rewind.delete(filter))).message).to.include("Say what to delete");
      }
      expect((await rewind.delete({ sort: "cost", limit: 1 })).sessions).to.deep.equal([{ id: "dear", forkOf: null }]);
      expect((await rewind.delete({ minSteps: 4 })).sessions.map(({ id }) => id)).to.deep.equal(["long", "fork"]);
    });
  });

  it("takes a day as the whole of a local one", () => {
    const now = new Date(2026, 2, 14, 9);
    expect(parseTime("yesterday", "start", now)).to.equal(new Date(2026, 2, 13).getTime());
    expect(parseTime("2026-03-13", "end", now)).to.equal(new Date(2026, 2, 14).getTime() - 1);
    expect(parseTime("2026-03-13 08:30", "end", now)).to.equal(new Date(2026, 2, 13, 8, 30).getTime());
  });

  it("opens a session once to both summarize and search it", async () => {
    const dir = tempDir();
    await createRewind({ store: dir }).recordRun({ id: "talk", input: "invoice" }, () => 1);
    const store = openStore(dir);
    const opened = [];
    const read = store.read.bind(store);
    store.read = (id) => opened.push(id) && read(id);
    expect((await listSessions(store, { grep: "invoice" })).sessions).to.have.length(1);
    expect(opened).to.deep.equal(["talk"]);
  });

  it("opens only what changed since the index was written, and rebuilds a lost or broken index", async () => {
    const dir = tempDir();
    const note = wrapTool("note", () => 1);
    await createRewind({ store: dir }).recordRun({ id: "big" }, () => Array.from({ length: 1000 }, () => note()));
    await withSession("talk", { store: dir }, () => note());
    const store = openStore(dir);
    const opened = [];
    const read = store.read.bind(store);
    store.read = (id) => opened.push(id) && read(id);
    const list = async () => (await listSessions(store)).sessions;

    const first = await list();
    expect(await list()).to.deep.equal(first);
    expect(opened).to.deep.equal(["big"]);
    fs.writeFileSync(path.join(dir, "indexes/sessions.json"), "{");
    expect(await list()).to.deep.equal(first);

    await withSession("talk", { store: dir }, () => note());
    const segment = path.join(dir, "big/0.jsonl");
    fs.writeFileSync(segment, fs.readFileSync(segment, "utf8").replace("execute_tool note", "execute_tool nose"));
    const [talk, big] = await list();
    expect([talk.stepCount, big.integrity]).to.deep.equal([2, "altered"]);
  });
});
