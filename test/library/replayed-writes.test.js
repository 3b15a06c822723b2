import fs from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect } from "chai";
import { tempDir } from "../support/cli.js";
import { request, setUp } from "../support/library.js";

// As libraries such as graceful-fs take them, long before any run.
const { appendFileSync } = fs;

describe("a file write outside a tool, in the library", () => {
  it("does not happen again on replay or in a fork, and the agent reads what it wrote", async () => {
    const { rewind } = await setUp();
    const folder = tempDir();
    const [ledger, input] = ["ledger", "input"].map((name) => path.join(folder, name));
    const harness = async (ctx) => {
      appendFileSync(ledger, "refund\n");
      const scratch = await mkdtemp(path.join(folder, "t-"));
      await writeFile(path.join(scratch, "a"), "kept");
      await ctx.model.create(request(await readFile(path.join(scratch, "a"), "utf8")));
      await rm(input, { force: true });
      return fs.readFileSync(ledger, "utf8");
    };
    await rewind.recordRun({ id: "s" }, harness);
    fs.writeFileSync(input, "today's");
    const state = () => [fs.readdirSync(folder), fs.readFileSync(ledger, "utf8")];
    const before = state();

    expect(await rewind.replayRun("s", harness)).to.equal("refund\nrefund\n");
    const fork = await (await rewind.replay("s")).fork({ atStep: 0, harness, overrides: { system: "Be brief." } });
    expect((await rewind.verify(fork.sessionId)).ok).to.equal(true);
    expect(state()).to.eql(before);
  });

  it("may be of a JavaScript file", async () => {
    const { rewind } = await setUp();
    const script = path.join(tempDir(), "answer.js");
    const harness = async (ctx) => {
      await ctx.model.create(request("Write a script."));
      fs.writeFileSync(script, "export {};");
      return fs.readFileSync(script, "utf8");
    };
    await rewind.recordRun({ id: "s" }, harness);
    fs.rmSync(script);
    expect(await rewind.replayRun("s", harness)).to.equal("export {};");
    expect(fs.existsSync(script)).to.equal(false);
  });
});
