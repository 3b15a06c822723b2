import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { listSessions } from "../../../dist/src/catalog/listing.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { chat, contents, said, storeWith, user } from "./spans.js";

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
    for (const change of [(text) => text.replace('"label":"one"', '"label":"two"'), () => "{", () => ""]) {
      edit(inInbox(store, "index.json"), change);
      expect(await contents(store)).to.deep.equal(expected);
    }
    fs.rmSync(inInbox(store, "index.json"));
    store.inbox.writeIndex = () => Promise.reject(new Error("read-only"));
    expect(await contents(store)).to.deep.equal(expected);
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

      fs.rmSync(inInbox(store, "index.json"));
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
