import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { Database } from "../../../dist/src/catalog/received/index/database.js";
import { keyOfCopy } from "../../../dist/src/catalog/received/index/encrypted-copy.js";
import { allText, tempDir } from "../../support/cli.js";

describe("an encrypted copy of the index", () => {
  it("is recovered from its log after a crash, and neither file holds plain text", () => {
    const [folder, crashed] = [tempDir(), tempDir()];
    const key = keyOfCopy(folder, "secret");
    const open = (place) => new Database({ path: path.join(place, "index.db"), key, beforeCommit() {} });
    const db = open(folder);
    db.set("customer", "ann-label");
    db.commit();
    for (const name of ["index.db", "index.db-wal"]) fs.copyFileSync(path.join(folder, name), path.join(crashed, name));
    db.close();

    expect(allText(crashed) + allText(folder)).to.not.include("ann-label");
    const recovered = open(crashed);
    expect(recovered.setting("customer")).to.equal("ann-label");
    recovered.close();
  });
});
