import { expect } from "chai";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { workspace } from "../support/workspace.js";

describe("a session with a step of an unknown kind", () => {
  const unknown = { ...toolCall("query", "SELECT 1", [1]), "rewind.kind": "database" };
  const SESSIONS = {
    "among known steps": [chat(), unknown, unknown],
    "as its only step": [unknown],
    "outside any run": [{ ...unknown, "rewind.loose": 1 }],
  };
  for (const [where, steps] of Object.entries(SESSIONS)) {
    it(`is incomplete, says why, and is refused before the agent runs: ${where}`, async () => {
      const { dir, run } = workspace();
      writeSession(dir, "newer", steps);

      const { fidelity, reasons } = JSON.parse((await run(["doctor", "newer", "--json"])).stdout);
      expect(fidelity).to.equal("incomplete");
      expect(reasons).to.eql(['It has steps of the unknown kind "database". A newer rewind-otel may read them.']);

      const replay = await run(["replay", "newer", "--", process.execPath, "-e", "console.log('the agent ran')"]);
      expect(replay.code).to.equal(3);
      expect(replay.stderr).to.include('unknown kind "database"');
      expect(replay.stdout).not.to.include("the agent ran");
    });
  }

  it("does not take markers or a loop's span for unknown steps", async () => {
    const { dir, json } = workspace();
    const others = ["start", "journal", "group"].map((kind) => ({ "rewind.kind": kind }));
    writeSession(dir, "known", [...others, chat()]);
    expect(await json(["doctor", "known"])).to.deep.include({ fidelity: "exact", reasons: [], stepCount: 1 });
  });
});
