import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { readSessionFiles } from "../../../dist/exporters/format/session-reader.js";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { createSegment } from "../../../dist/exporters/stores/session-folder.js";
import { tempDir, writeFiles } from "../../support/cli.js";
import { span } from "../format/fixtures.js";
import { describeStoreContract, failureOf, sessionFiles } from "./store-contract.js";

describeStoreContract("a directory", () => {
  const directory = path.join(tempDir(), "not/made/yet");
  return () => new DirectoryStore(directory);
});

describe("the directory store", () => {
  it("shows each span of a recording as soon as it is written", async () => {
    const store = new DirectoryStore(tempDir());
    createSegment(store.create("s"), "run.jsonl", { session: "s", role: "run" }).write(span({ n: 1 }));
    const { integrity, spans } = readSessionFiles(await store.read("s"));
    expect(integrity.state).to.equal("unsealed");
    expect(spans).to.eql([span({ n: 1 })]);
  });

  it("holds the id of a recording against other writers", async () => {
    const store = new DirectoryStore(tempDir());
    store.create("s");
    for (const action of [() => store.create("s"), () => store.checkFree("s"), () => store.put(sessionFiles("s"))]) {
      expect(await failureOf(action)).to.include({ code: "SESSION_EXISTS" });
    }
  });

  it("leaves nothing behind when a write fails half way", async () => {
    const store = new DirectoryStore(tempDir());
    const files = sessionFiles("s");
    files.segments.push(files.segments[0]);
    expect(await failureOf(() => store.put(files))).to.include({ code: "STORE_UNAVAILABLE" });
    expect(fs.readdirSync(store.location)).to.eql([]);
  });

  it("says so when its place is a file", async () => {
    const dir = tempDir();
    writeFiles(dir, { store: "" });
    const store = new DirectoryStore(path.join(dir, "store"));
    for (const action of [() => store.list(), () => store.create("s"), () => store.put(sessionFiles("s"))]) {
      expect(await failureOf(action)).to.include({ code: "STORE_UNAVAILABLE" });
    }
  });

  it("overlooks files that are not segments", async () => {
    const store = new DirectoryStore(tempDir());
    await store.put(sessionFiles("s"));
    writeFiles(store.location, { "notes.txt": "", "other/notes.txt": "", "s/._run.jsonl": "", "s/notes.txt": "" });
    expect(await store.list()).to.eql(["s"]);
    expect((await store.read("s")).segments).to.eql(sessionFiles("s").segments);
  });

  it("hides only the default store from git", () => {
    const ignored = [".rewind", "fixtures"].map((name) => {
      const store = new DirectoryStore(path.join(tempDir(), name));
      store.create("s");
      return fs.existsSync(path.join(store.location, ".gitignore"));
    });
    expect(ignored).to.eql([true, false]);
  });
});
