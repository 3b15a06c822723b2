import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { project, ROOT, rewindInProcess, rewindJson, tempDir } from "./support/cli.js";

// Users hold sessions like these. They are never to be edited or made again.
const FIXTURES = path.join(ROOT, "test/fixtures/format-2");
const SOURCE = fs.readFileSync(path.join(FIXTURES, "agent.mjs"), "utf8");
const stored = (id) => path.join(FIXTURES, "store", id);

/** Replays in a project that has neither the agent's files nor its variable, and requires that it stays so. */
async function replay(session, { source = SOURCE, flags = [] } = {}) {
  const cwd = project({ "agent.mjs": source });
  const result = await rewindInProcess(["replay", session, ...flags, "--", "node", "agent.mjs"], { cwd });
  expect(fs.readdirSync(cwd)).to.eql(["agent.mjs", "node_modules"]);
  return result;
}

describe("what was stored in format 2", () => {
  for (const [id, answer] of Object.entries({ recorded: "It is fine.", forked: "It is too long." })) {
    it(`verifies, and replays with its files, command and variable: ${id}`, async () => {
      expect(await rewindJson(["verify", stored(id)])).to.include({ ok: true, state: "intact" });
      const { code, stdout, stderr } = await replay(stored(id));
      expect([code, stdout], stderr).to.eql([0, `${answer}\n`]);
      expect(stderr).to.include("3 words, and count.txt says 3").and.include("matched: 3 steps");
    });
  }

  it("keeps its notes through a pack, and through export and import", async () => {
    const folder = tempDir();
    const [pack, spans, store] = ["s.rewind", "s.jsonl", "store"].map((name) => path.join(folder, name));
    await rewindInProcess(["pack", stored("recorded"), pack]);
    await rewindInProcess(["export", stored("recorded"), "--out", spans]);
    await rewindInProcess(["import", spans, "--store", store]);
    const source = SOURCE.replace("words, and", "words, but");
    for (const session of [pack, "recorded"]) {
      const { code, stderr } = await replay(session, { source, flags: ["--store", store] });
      expect(code).to.equal(3);
      expect(stderr).to.include("3 words, [-and-]{+but+} count.txt says 3");
    }
  });

  const MORE = path.join(ROOT, "test/fixtures/format-2-more");
  for (const session of ["store/mixed", "mixed.rewind"]) {
    it(`replays a typed line, a tool, a secret, a compressed body, streams, draws and a child: ${session}`, async () => {
      const source = fs.readFileSync(path.join(MORE, "agent.mjs"), "utf8");
      const { code, stdout, stderr } = await replay(path.join(MORE, session), { source });
      expect([code, stdout], stderr).to.eql([0, JSON.parse(fs.readFileSync(path.join(MORE, "outputs.json"))).mixed]);
    });
  }
});
