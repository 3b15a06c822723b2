import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect } from "chai";
import { tempDir } from "../support/cli.js";

const MODULE = new URL("../../dist/src/engine/workspace/shared-file.js", import.meta.url);

describe("a file that the processes of a run share", () => {
  it("is taken over from a child that was killed with its lock, although the parent cannot reap it", function () {
    if (process.platform !== "linux") this.skip();
    const file = path.join(tempDir(), "value.json");
    const head = `const shared = new (require("node:module").createRequire("${MODULE}")("./shared-file.js").SharedFile)("${file}");`;
    const child = `${head} shared.locked(() => process.kill(process.pid, "SIGKILL"));`;
    const parent = `${head}
      require("node:child_process").spawn(process.execPath, ["-e", ${JSON.stringify(child)}]);
      while (!require("node:fs").statSync("${file}.lock", { throwIfNoEntry: false })?.size);
      shared.locked(() => console.log("taken"));`;
    const { stdout, stderr } = spawnSync(process.execPath, ["-e", parent], { encoding: "utf8", timeout: 20_000 });
    expect(stdout, stderr).to.equal("taken\n");
  });
});
