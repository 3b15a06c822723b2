import fs from "node:fs";
import { expect } from "chai";
import { chat, editFile, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

async function verifyAfter(damage, options) {
  const { dir, run } = workspace();
  damage(`${writeSession(dir, "s", [chat(), chat({ answer: "Yes" })], options)}/agent.jsonl`);
  return { ...(await run(["verify", "s"])), data: JSON.parse((await run(["verify", "s", "--json"])).stdout) };
}

describe("verify", () => {
  it("passes an intact session", async () => {
    const { code, data } = await verifyAfter(() => {});
    expect(code).to.equal(0);
    expect(data).to.include({ ok: true, state: "intact", steps: 2 });
  });

  it("names the segment and line of a changed byte", async () => {
    const { code, stdout, data } = await verifyAfter((file) => editFile(file, "Yes", "Yep"));
    expect(code).to.equal(1);
    expect(stdout).to.include("altered").and.include("agent.jsonl, line 3");
    expect(data).to.include({ ok: false, segment: "agent.jsonl", line: 3 });
  });

  it("names a dropped segment", async () => {
    const { code, stdout } = await verifyAfter((file) => fs.rmSync(file));
    expect(code).to.equal(1);
    expect(stdout).to.match(/agent\.jsonl.*missing/);
  });

  it("tells unsealed from altered", async () => {
    const { code, stdout } = await verifyAfter(() => {}, { sealed: false });
    expect(code).to.equal(1);
    expect(stdout).to.include("unsealed").and.not.include("altered");
  });
});
