import { expect } from "chai";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { call, recording } from "../../catalog/erasing/prune-contract.js";
import { contents, storeWith } from "../../catalog/received/spans.js";
import { rewind, rewindInProcess, tempDir, writeFiles } from "../../support/cli.js";

describe("upload", () => {
  it("copies sessions and received spans once, and neither another's id nor files that are no session", async () => {
    const [source, target] = [storeWith([call("chat-1", 1)]), new DirectoryStore(tempDir())];
    for (const id of ["new", "taken"]) await source.put(recording(id, 1));
    await target.put(recording("taken", 1, 2));
    writeFiles(source.location, { "data/train.jsonl": "{}\n" });
    const upload = (run) => run(["upload", source.location, "--store", target.location, "--json"]);

    const [first, second] = [await upload(rewind), await upload(rewindInProcess)];
    expect(JSON.parse(first.stdout)).to.eql({ sessions: ["new"], present: [], conflicts: ["taken"], segments: 1 });
    expect(JSON.parse(second.stdout)).to.deep.include({ sessions: [], present: ["new"] });
    expect(first.code).to.equal(1);
    expect(first.stderr).to.include('"taken" was NOT uploaded');
    expect(await contents(target)).to.eql({ chat: "chat-1", new: "new-0", taken: "taken-0 taken-1" });
    expect(await target.inbox.segments()).to.have.length(1);
  });
});
