import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import fc from "fast-check";
import { readOnly } from "../../../dist/exporters/stores/read-only.js";
import { pruneStore } from "../../../dist/src/catalog/erasing/prune.js";
import { listSessions } from "../../../dist/src/catalog/listing.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { readInbox } from "../../../dist/src/catalog/received/received-sessions.js";
import { Spill } from "../../../dist/src/catalog/received/spill.js";
import { allText, ROOT, tempDir } from "../../support/cli.js";
import { chat, contents, hexOf, said, storeWith, user } from "./spans.js";

const call = (name, label = name) => chat(name, 0, [user(name)], said("ok"), { attributes: { "session.id": label } });
const inInbox = (store, name) => path.join(store.location, "received", name);

async function segmentWith(store, text) {
  const files = (await store.inbox.segments()).map(({ name }) => inInbox(store, name));
  return files.find((file) => fs.readFileSync(file, "utf8").includes(`"name":"${text}"`));
}

function edit(file, change) {
  fs.writeFileSync(file, change(fs.readFileSync(file, "utf8")));
}

describe("the inbox's index", () => {
  it("lets one session be opened from its own segments, and follows those that grow or go", async () => {
    const store = storeWith(...Array.from({ length: 20 }, (_, index) => [call(`s${index}`)]));
    const writer = store.inbox.writer();
    writer.write(call("first", "live"));
    await listSessions(store);
    const read = store.inbox.read.bind(store.inbox);
    const reads = [];
    store.inbox.read = (name) => reads.push(name) && read(name);
    await openSession("s7", store);
    expect(reads).to.have.length(1);

    writer.write(call("second", "live"));
    fs.appendFileSync(await segmentWith(store, "second"), '{"type":"span","traceId":"');
    const live = await openSession("live", store);
    expect([live.spans.length, live.integrity.state, reads.length]).to.deep.equal([2, "open-ended", 2]);
    fs.rmSync(await segmentWith(store, "s7"));
    expect(await contents(store)).to.not.have.property("s7");
  });

  it("is not needed, and is not believed when it is corrupt", async () => {
    const store = storeWith([call("one"), call("two")]);
    const expected = await contents(store);
    for (const change of [(text) => text.slice(0, 9000), () => "{", () => ""]) {
      edit(inInbox(store, "index.db"), change);
      expect(await contents(store)).to.deep.equal(expected);
    }
    fs.rmSync(inInbox(store, "index.db"));
    fs.mkdirSync(inInbox(store, "index.db"));
    expect(await contents(store)).to.deep.equal(expected);
  });

  it("gives the same sessions when it follows each arrival as when it is made at the end", async () => {
    const word = fc.constantFrom("a", "b", "c");
    const label = fc.constantFrom(undefined, undefined, "x", "y", hexOf("t1"));
    const calls = fc.array(
      fc.record({ trace: fc.nat(7), second: fc.nat(5), label, words: fc.array(word, { maxLength: 2 }), word }),
    );
    const joined = async (store) => (await readInbox(store)).sessions.map(({ id, traceIds }) => [id, ...traceIds]);
    let joins = 0;
    const property = fc.asyncProperty(calls, async (made) => {
      const spans = made.map(({ trace, second, label, words, word }, at) => {
        const messages = [user("hi"), ...words.flatMap((one) => [said(one), user("more")])];
        const attributes = label ? { "session.id": label } : {};
        return chat(`s${at}`, second, messages, said(word), { attributes, traceId: hexOf(`t${trace}`) });
      });
      const store = storeWith();
      for (const span of spans.toReversed()) {
        store.inbox.writer().write(span);
        await joined(store);
      }
      const whole = await joined(storeWith(spans));
      expect(await joined(store)).to.eql(whole);
      joins += whole.filter(({ length }) => length > 2).length;
    });
    await fc.assert(property, { seed: 23, numRuns: 60 });
    expect(joins).to.be.above(20);
  });

  it("reads a segment at most twice for the first list, and then only those of the sessions that a filter may choose", async () => {
    const turn = (number, at) =>
      chat(`c${number}-${at}`, at, [user("hi")], said("ok"), {
        attributes: { "session.id": `c${number}`, "tenant.id": number },
      });
    const store = storeWith(...[0, 1, 2].map((at) => Array.from({ length: 30 }, (_, number) => turn(number, at))), [
      turn(99, 0),
    ]);
    const read = store.inbox.read.bind(store.inbox);
    const reads = [];
    store.inbox.read = (name) => reads.push(name) && read(name);
    expect((await listSessions(store)).sessions.filter(({ stepCount }) => stepCount === 3)).to.have.length(30);
    expect(reads.splice(0).length).to.be.at.most(8);
    expect((await listSessions(store, { where: ["tenant.id=99"] })).sessions.map(({ id }) => id)).to.eql(["c99"]);
    expect(reads).to.have.length(1);
  });

  it("sets aside more than it may keep in memory, and gives it back whole", () => {
    const spill = new Spill();
    const takers = [1, 2, 3, 4].map((fill) => spill.add(Buffer.alloc(20_000_000 + fill, fill)));
    for (const fill of [4, 1, 3, 2])
      expect(takers[fill - 1]().equals(Buffer.alloc(20_000_000 + fill, fill))).to.equal(true);
    spill.close();
  });

  it("waits for a process that has it open, and takes it over, without what was not committed, when that is killed", async () => {
    const store = storeWith([call("one")]);
    await listSessions(store);
    const dist = pathToFileURL(path.join(ROOT, "dist"));
    const script = `import { withDatabase } from "${dist}/src/catalog/received/index/open.js";
      import { openStore } from "${dist}/exporters/stores/open-store.js";
      await withDatabase(openStore(process.argv[1]), (db) => {
        db.run("DELETE FROM sessions");
        db.set("filler", "x".repeat(50e6));
        console.log("holding");
        return new Promise(() => setInterval(() => {}, 1000));
      });`;
    const holder = spawn(process.execPath, ["--input-type=module", "-e", script, store.location]);
    await once(holder.stdout, "data");
    store.inbox.read = () => expect.fail("The index was rebuilt.");
    const listings = Promise.all([listSessions(store), listSessions(store)]);
    expect(await Promise.race([listings, new Promise((wake) => setTimeout(wake, 200, "waiting"))])).to.equal("waiting");
    holder.kill("SIGKILL");
    expect((await listings).map(({ sessions }) => sessions.map(({ id }) => id))).to.eql([["one"], ["one"]]);
  });

  it("is copied to the cache folder by a reader that may not write, who forgets what was erased elsewhere", async () => {
    const [cache, before] = [tempDir(), process.env.XDG_CACHE_HOME];
    const store = storeWith([call("first", "ann-label")]);
    await listSessions(store);
    const readElsewhere = async () => {
      process.env.XDG_CACHE_HOME = cache;
      return (await listSessions(readOnly(store)).finally(() => (process.env.XDG_CACHE_HOME = before ?? ""))).sessions;
    };
    const stored = allText(store.location);
    expect(await readElsewhere()).to.have.length(1);
    expect([allText(store.location), allText(cache).includes("ann-label")]).to.eql([stored, false]);
    expect(allText(cache)).to.have.length.above(10_000);

    fs.rmSync(cache, { recursive: true });
    fs.writeFileSync(inInbox(store, "index.db"), "A damaged copy is passed over.");
    expect([(await readElsewhere()).length, allText(cache).includes("ann-label")]).to.eql([1, false]);

    await pruneStore(store, new Date(2100, 0));
    expect(await readElsewhere()).to.eql([]);
    expect(allText(cache) + allText(store.location)).to.not.include("ann-label");
  });

  const damages = {
    "a changed byte": (text) => text.replace('"name":"a2"', '"name":"A2"'),
    "a line that is no longer JSON": (text) => text.replace('"name":"a2"', '"name":"a2'),
    "a deleted line": (text) => text.replace(/.*"name":"a2".*\n/, ""),
  };
  for (const [what, change] of Object.entries(damages)) {
    it(`shows ${what}, with an index from before and with none`, async () => {
      const store = storeWith([call("a1", "a"), call("sound")], [call("a2", "a"), call("later")]);
      await listSessions(store);
      edit(await segmentWith(store, "a2"), change);
      expect((await openSession("a", store)).integrity).to.include({ state: "altered", line: 2 });

      fs.rmSync(inInbox(store, "index.db"));
      expect((await openSession("later", store)).integrity.state).to.equal("altered");
      expect((await openSession("sound", store)).integrity.state).to.equal("open-ended");
      expect((await listSessions(store)).unreadable[0].reason).to.include("line 2");
      expect((await openSession("lost", store).catch((error) => error)).message).to.include("damaged");
    });
  }

  it("shows a segment that lost its last lines, until it is restored", async () => {
    const store = storeWith([call("a1", "a"), call("a2", "a")]);
    await listSessions(store);
    const file = await segmentWith(store, "a2");
    const whole = fs.readFileSync(file);
    edit(file, damages["a deleted line"]);
    expect((await openSession("a", store)).integrity).to.include({ state: "altered", line: 3 });
    fs.writeFileSync(file, whole);
    expect((await openSession("a", store)).integrity.state).to.equal("open-ended");
  });
});
