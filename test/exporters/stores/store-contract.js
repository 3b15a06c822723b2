import { expect } from "chai";
import { render, span } from "../format/fixtures.js";
import { describeInboxContract } from "./inbox-contract.js";

export function sessionFiles(id, body = "hello") {
  const segment = (name, role) => ({ name, bytes: render([span({ body })], { session: id, role }) });
  return { id, location: "memory", segments: [segment("agent.jsonl", "member"), segment("run.jsonl", "run")] };
}

export async function failureOf(action) {
  try {
    await action();
  } catch (error) {
    return error;
  }
  throw new Error("It was expected to fail.");
}

/** What every `Store` must do. `newPlace()` gives a function that opens a store on one new, empty place. */
export function describeStoreContract(name, newPlace) {
  describe(`${name}, as a store`, () => {
    let open;
    let store;
    beforeEach(async () => {
      open = await newPlace();
      store = open();
    });

    it("has no sessions at first", async () => {
      expect(await store.list()).to.eql([]);
      expect(await store.read("s")).to.equal(undefined);
      expect(await store.header("s")).to.equal(undefined);
    });

    it("gives another reader the same bytes", async () => {
      const files = sessionFiles("Zürich-1", "😀\r\n\ud83d");
      await store.put(files);
      const found = await open().read(files.id);
      expect(found).to.include({ id: files.id, location: store.locationOf(files.id) });
      expect(found.segments).to.have.deep.members(files.segments);
    });

    it("keeps sessions apart when one id begins with another", async () => {
      const ids = ["a", "a-b", "ab"];
      for (const id of ids) await store.put(sessionFiles(id));
      expect(await store.list()).to.have.members(ids);
      expect((await store.read("a")).segments).to.have.deep.members(sessionFiles("a").segments);
    });

    it("gives the header of a large session", async () => {
      await store.put(sessionFiles("s", "x".repeat(100_000)));
      expect(await store.header("s")).to.include({ session: "s", version: 2 });
    });

    it("refuses an id in use, and keeps what it holds", async () => {
      await store.put(sessionFiles("s", "first"));
      expect(await failureOf(() => store.put(sessionFiles("s", "second")))).to.include({ code: "SESSION_EXISTS" });
      expect(await failureOf(() => store.checkFree("s"))).to.include({ code: "SESSION_EXISTS" });
      expect((await store.read("s")).segments).to.have.deep.members(sessionFiles("s", "first").segments);
    });

    it("lets exactly one of several writers have an id", async () => {
      const rivals = ["a", "b", "c"].map((body) => sessionFiles("s", body));
      const results = await Promise.allSettled(rivals.map((files) => open().put(files)));
      const winners = rivals.filter((_, index) => results[index].status === "fulfilled");
      expect(winners).to.have.length(1);
      expect((await store.read("s")).segments).to.have.deep.members(winners[0].segments);
    });

    it("removes one session and no other, and frees its id", async () => {
      for (const id of ["a", "ab"]) await store.put(sessionFiles(id));
      await store.remove("a");
      await store.remove("a");
      await store.sweep(Infinity);
      expect(await open().list()).to.eql(["ab"]);
      await store.checkFree("a");
      await store.put(sessionFiles("a", "again"));
      expect((await store.read("a")).segments).to.have.deep.members(sessionFiles("a", "again").segments);
    });

    it("lists documents by age, and removes them", async () => {
      await store.documents.write("searches/a.json", "1");
      expect(await store.documents.list("searches", Date.now() - 60_000)).to.eql([]);
      expect(await store.documents.list("searches", Date.now() + 60_000)).to.eql(["searches/a.json"]);
      await store.documents.remove("searches/a.json");
      await store.documents.remove("searches/a.json");
      expect(await store.documents.list("searches")).to.eql([]);
    });

    describeInboxContract(() => open());

    it("refuses an id that is not a plain name", async () => {
      for (const id of ["../x", "a/b", "a\\b", "", ".", "..", ".hidden", "a\0", "latest", "x".repeat(101)]) {
        expect(await failureOf(() => store.put(sessionFiles(id))), id).to.include({ code: "INVALID_ID" });
        expect(await failureOf(() => store.create(id)), id).to.include({ code: "INVALID_ID" });
        expect(await store.read(id)).to.equal(undefined);
      }
      expect(await store.list()).to.eql([]);
    });

    it("keeps documents by folder, rewrites them, and takes none for a session", async () => {
      expect(await store.documents.list("searches")).to.eql([]);
      expect(await store.documents.read("searches/a.json")).to.equal(undefined);
      for (const name of ["searches/b.json", "searches/a.json", "blames/c.json"])
        await store.documents.write(name, "1");
      await store.documents.write("searches/a.json", "Zürich");
      expect(await open().documents.list("searches")).to.eql(["searches/a.json", "searches/b.json"]);
      expect(await open().documents.read("searches/a.json")).to.equal("Zürich");
      expect(await store.list()).to.eql([]);
      for (const id of ["searches", "blames", "Blames"]) {
        expect(await failureOf(() => store.put(sessionFiles(id))), id).to.include({ code: "INVALID_ID" });
      }
    });

    it("refuses a document name that is not a plain name in one of its folders", async () => {
      const names = [
        "a.json",
        "s/run.json",
        "searches/../a.json",
        "searches/..\\a.json",
        "/searches/a.json",
        "blames/a",
      ];
      for (const name of names) {
        expect(await failureOf(() => store.documents.write(name, "")), name).to.include({ code: "INVALID_ID" });
        expect(await failureOf(() => store.documents.read(name)), name).to.include({ code: "INVALID_ID" });
      }
      expect(await failureOf(() => store.documents.list(".."))).to.include({ code: "INVALID_ID" });
    });

    it("stores nothing of a session with a segment name that is not plain", async () => {
      for (const bad of ["../x.jsonl", "a/b.jsonl", "a\\b.jsonl", ".hidden.jsonl", "notes.txt"]) {
        const files = sessionFiles("s");
        files.segments[1].name = bad;
        expect(await failureOf(() => store.put(files)), bad).to.include({ code: "BAD_INPUT" });
      }
      expect(await store.list()).to.eql([]);
      await store.put(sessionFiles("s"));
    });
  });
}
