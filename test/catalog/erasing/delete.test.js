import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { createRewind, withSession, wrapTool } from "rewind-otel";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { pruneStore } from "../../../dist/src/catalog/erasing/prune.js";
import { allText, rewind, rewindInProcess, tempDir, writeFiles } from "../../support/cli.js";
import { contents, storeWith } from "../received/spans.js";
import { describeDeleting } from "./delete-contract.js";
import { CUTOFF, call } from "./prune-contract.js";

describeDeleting(
  "a directory",
  () => {
    const directory = tempDir();
    return () => new DirectoryStore(directory);
  },
  ({ location }) => allText(location),
);

describe("delete", () => {
  it("finds a customer by an address that a preset hid, and says when it cannot tell", async () => {
    const store = tempDir();
    const look = wrapTool("look", async (text) => text);
    for (const [id, address] of Object.entries({ a: "ann@example.com", b: "bob@example.com" }))
      await withSession(
        id,
        { store, input: `words of ${id}`, tags: { "user.id": address }, redact: { presets: ["email"] } },
        look,
      );
    const flags = ["delete", "--yes", "--store", store, "--where", "user.id=ann@example.com"];
    const elsewhere = await rewind(flags, { env: { REWIND_REDACTION_KEY: "other" } });
    expect([elsewhere.code, allText(store).includes("words of a")]).to.eql([1, true]);
    expect((await rewindInProcess(flags)).stdout).to.include("Deleted 1 session");
    expect(allText(store)).to.include("words of b").and.not.include("words of a");
    expect((await createRewind({ store }).delete("b")).sessions).to.eql([{ id: "b", forkOf: null }]);
  });
});

describe("erasing", () => {
  it("removes what killed writers left hidden", async () => {
    const store = storeWith([call("young-1", 200)]);
    const left = ["received/.mk1abc-0123abcd.jsonl", "indexes/.0123456789abcdef.partial", ".outgoing-1a2b/run.jsonl"];
    writeFiles(store.location, { ...Object.fromEntries(left.map((name) => [name, "prompt"])), "received/.mine": "" });
    await pruneStore(store, CUTOFF);
    expect([...left, "received/.mine"].filter((name) => fs.existsSync(path.join(store.location, name)))).to.eql([
      "received/.mine",
    ]);
  });

  it("frees a disk that has no room for its marks or for the spans that stay", async () => {
    const store = storeWith([call("stale-1", 1), call("young-1", 200)]);
    const full = () => Promise.reject(Object.assign(new Error("no space"), { code: "ENOSPC" }));
    const add = store.inbox.add.bind(store.inbox);
    store.documents.write = full;
    store.inbox.add = async (...given) => ((await store.inbox.segments()).length > 0 ? full() : add(...given));
    await pruneStore(store, CUTOFF);
    expect(allText(store.location)).not.to.include("stale");
    expect(await contents(store)).to.eql({ young: "young-1" });
  });
});
