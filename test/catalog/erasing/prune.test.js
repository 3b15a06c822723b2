import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { Recorder } from "rewind-otel";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { pruneStore } from "../../../dist/src/catalog/erasing/prune.js";
import { rewind, tempDir, writeFiles } from "../../support/cli.js";
import { contents } from "../received/spans.js";
import { CUTOFF, call, describePruning, recording } from "./prune-contract.js";

describePruning("a directory", () => {
  const directory = tempDir();
  return () => new DirectoryStore(directory);
});

describe("prune", () => {
  it("loses nothing that a writer adds to a segment while it is being pruned", async () => {
    const store = new DirectoryStore(tempDir());
    const writer = store.inbox.writer();
    for (const span of [call("stale-1", 1), call("young-1", 200)]) writer.write(span);
    const remove = store.inbox.remove.bind(store.inbox);
    store.inbox.remove = async (segment) => {
      store.inbox.remove = remove;
      writer.write(call("young-2", 201));
      await remove(segment);
      writer.write(call("young-3", 202));
    };
    await pruneStore(store, CUTOFF);
    expect(await contents(store)).to.eql({ young: "young-1 young-2 young-3" });
    expect(await store.documents.list("prunes")).to.eql([]);
  });

  it("deletes no file of the user's, and nothing through a link", async () => {
    const [store, elsewhere] = [new DirectoryStore(tempDir()), new DirectoryStore(tempDir())];
    await store.put(recording("old", 1));
    await elsewhere.put(recording("linked", 1));
    writeFiles(store.location, { "old/notes.txt": "mine" });
    fs.symlinkSync(elsewhere.locationOf("linked"), store.locationOf("linked"));
    await pruneStore(store, CUTOFF);
    expect(await store.list()).to.eql([]);
    expect(fs.readdirSync(store.locationOf("old"))).to.eql(["notes.txt"]);
    expect(await elsewhere.list()).to.eql(["linked"]);
  });

  it("sweeps up a deletion that was cut off, but not an addition that may be under way", async () => {
    const store = new DirectoryStore(tempDir());
    writeFiles(store.location, { ".outgoing-1/run.jsonl": "", ".incoming-2/run.jsonl": "" });
    fs.utimesSync(path.join(store.location, ".outgoing-1"), 0, 0);
    await pruneStore(store, new Date());
    expect(fs.readdirSync(store.location)).to.eql([".incoming-2"]);
  });

  it("takes an age on the command line, and refuses one with no unit", async () => {
    const store = tempDir();
    for (const days of [29, 31]) {
      const recorder = new Recorder({ runId: `d${days}`, createdAt: new Date(Date.now() - days * 86_400_000) });
      recorder.tool({ name: "find" }, "found");
      await recorder.save(store);
    }
    const prune = (...args) => rewind(["prune", "--store", store, "--older-than", ...args]);
    const [dry, bad] = await Promise.all([prune("30d", "--dry-run"), prune("30")]);
    expect(dry.stdout).to.include("d31").and.include("Would delete 1 session").and.not.include("d29");
    expect(bad.code).to.equal(2);
    expect(await new DirectoryStore(store).list()).to.eql(["d29", "d31"]);
    expect((await prune("30d")).stdout).to.include("Deleted 1 session");
    expect(await new DirectoryStore(store).list()).to.eql(["d29"]);
  });
});
