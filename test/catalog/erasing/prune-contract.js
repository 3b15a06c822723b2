import { expect } from "chai";
import { pruneStore } from "../../../dist/src/catalog/erasing/prune.js";
import { readInbox } from "../../../dist/src/catalog/received/received-sessions.js";
import { render } from "../../exporters/format/fixtures.js";
import { failureOf } from "../../exporters/stores/store-contract.js";
import { chat, contents, nanos, plainSpan, said, user } from "../received/spans.js";

export const at = (second) => new Date(Number(nanos(second).slice(0, -6)));
export const CUTOFF = at(100);

/** A model call in a trace of its own. Its name is its session's and a number, as in `old-1`. */
export function call(name, second) {
  return chat(name, second, [user(name)], said("ok"), { attributes: { "session.id": name.split("-")[0] } });
}

export function recording(id, ...seconds) {
  const spans = seconds.map((second, index) => plainSpan(`${id}-${index}`, second));
  const bytes = render(spans, { session: id, role: "run", createdAt: at(seconds[0]) });
  return { id, location: "memory", segments: [{ name: "run.jsonl", bytes }] };
}

const idsOf = ({ sessions }) => sessions.map(({ id }) => id);

async function inboxText({ inbox }) {
  const segments = await Promise.all((await inbox.segments()).map(({ name }) => inbox.read(name)));
  return [...segments, await inbox.readIndex("index.db")].join("\n");
}

/** What pruning must do on every store. `newPlace` is as for `describeStoreContract`. */
export function describePruning(name, newPlace) {
  describe(`pruning ${name}`, () => {
    const YOUNG = { long: "long-1 long-2", young: "young-1" };
    const ALL = { ...YOUNG, stale: "stale-1 stale-2 stale-3" };

    /** Sessions that share segments. `long` began before the cutoff, and went on after it. */
    async function mixedStore() {
      const store = (await newPlace())();
      const batches = [
        [call("stale-1", 1), call("long-1", 2)],
        [call("stale-2", 3), plainSpan("stray", 4)],
        [call("young-1", 200), call("stale-3", 5), call("long-2", 201)],
      ];
      for (const batch of batches) await store.inbox.writer().commit(batch);
      return store;
    }

    it("deletes the recordings that ended before the cutoff, and frees their ids", async () => {
      const store = (await newPlace())();
      for (const files of [recording("old", 1, 2), recording("long", 1, 150), recording("young", 200)]) {
        await store.put(files);
      }
      expect((await pruneStore(store, CUTOFF)).sessions).to.eql([{ id: "old", lastActive: at(3).toISOString() }]);
      expect(await store.list()).to.eql(["long", "young"]);
      await store.put(recording("old", 300));
    });

    it("erases an old received session from the segments that it shares, and keeps the others whole", async () => {
      const store = await mixedStore();
      expect(await inboxText(store))
        .to.include("stale")
        .and.include("stray");
      expect(idsOf(await pruneStore(store, CUTOFF))).to.eql(["stale"]);
      expect(await inboxText(store)).to.not.match(/stale|stray/);
      expect(await contents(store)).to.eql(YOUNG);

      await store.inbox.writer().commit([call("stale-1", 1)]);
      expect(await contents(store)).to.eql({ ...YOUNG, stale: "stale-1" });
    });

    it("keeps a trace that began early and ended late, and spans with no time that have just come", async () => {
      const store = (await newPlace())();
      const timeless = { ...call("timeless-1", 0), start: "0", end: "0" };
      const cutoff = new Date(Date.now() - 60_000);
      const slow = { ...call("slow-1", 1), start: "1000000", end: `${Date.now()}000000` };
      await store.inbox.writer().commit([slow, timeless]);
      expect(idsOf(await pruneStore(store, cutoff))).to.eql([]);
      expect(await contents(store)).to.have.keys("slow", "timeless");
    });

    it("only tells, in a dry run", async () => {
      const store = await mixedStore();
      await store.put(recording("old", 1));
      await store.documents.write("searches/s.json", "{}");
      const cutoff = new Date(Math.max(at(300), Date.now() + 60_000));
      const told = await pruneStore(store, cutoff, { dryRun: true });
      expect(idsOf(told)).to.eql(["old", "stale", "young", "long"]);
      expect(told.documents).to.eql(["searches/s.json"]);
      expect(await contents(store)).to.eql({ ...ALL, old: "old-0" });
      expect(await pruneStore(store, cutoff)).to.eql({ ...told, dryRun: false });
      expect([await contents(store), await store.inbox.segments(), await store.documents.list("searches")]).to.eql([
        {},
        [],
        [],
      ]);
    });

    it("leaves each session whole or gone wherever it is cut off, and the next prune finishes", async () => {
      const outcomes = new Set();
      for (let allowed = 0; !outcomes.has("finished"); allowed++) {
        const store = await mixedStore();
        const restore = failAfter(allowed, store);
        const failure = await pruneStore(store, CUTOFF).then(() => undefined, String);
        restore();
        const left = await contents(store);
        expect(left).to.be.deep.oneOf([ALL, YOUNG]);
        expect(failure).to.be.oneOf([undefined, "Error: cut off"]);
        outcomes.add(failure ? Object.keys(left).length : "finished");
        await pruneStore(store, CUTOFF);
        expect(await inboxText(store)).to.not.include("stale");
        expect([await contents(store), await store.documents.list("prunes")]).to.eql([YOUNG, []]);
      }
      expect([...outcomes]).to.eql([3, 2, "finished"]);
    });

    it("gives a reader from before the prune an error, and not a part of a session", async () => {
      const store = await mixedStore();
      await readInbox(store);
      const reader = await readInbox(store);
      await pruneStore(store, CUTOFF);
      for (const session of reader.sessions) {
        expect((await failureOf(session.open)).message).to.include("pruned");
      }
    });

    it("keeps, and names, what it cannot judge or cannot cut out", async () => {
      const store = await mixedStore();
      const sound = render([call("stale-4", 6), call("young-2", 202)]).toString();
      await store.inbox.add(Buffer.from(sound.replace('"name":"young-2"', '"name":"young-3"')), 0);
      await store.put({ id: "data", location: "", segments: [{ name: "train.jsonl", bytes: Buffer.from("{}\n") }] });
      const { sessions, kept } = await pruneStore(store, CUTOFF);
      expect([sessions, kept.map(({ id }) => id)]).to.eql([[], ["data", "stale"]]);
      expect(await store.list()).to.eql(["data"]);
      expect((await readInbox(store)).sessions[0].traceIds).to.have.length(4);
    });
  });
}

/** Lets this many changes reach the store, as if the process were then killed. Gives the undo. */
export function failAfter(allowed, { inbox, documents }) {
  const methods = [
    [inbox, "add"],
    [inbox, "remove"],
    [documents, "write"],
    [documents, "remove"],
  ];
  let made = 0;
  for (const [part, method] of methods) {
    const original = part[method].bind(part);
    part[method] = (...args) => (made++ < allowed ? original(...args) : Promise.reject(new Error("cut off")));
  }
  return () => {
    for (const [part, method] of methods) delete part[method];
  };
}
