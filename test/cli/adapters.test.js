import { expect } from "chai";
import { Recorder } from "rewind-otel";
import { project, rewind, rewindInProcess } from "../support/cli.js";

describe("replay --adapters", () => {
  const recorder = new Recorder({ runId: "run" });
  recorder.tool({ name: "double", n: 2 }, { result: 4 });
  const cwd = project({
    "s.jsonl": recorder.jsonl(),
    "altered.jsonl": recorder.jsonl().replace("result", "resulT"),
    "cut.jsonl": `${recorder.jsonl().split("\n").slice(0, 2).join("\n")}\n`,
    "same.mjs": `export const tool = ({ n }) => (console.log("chatter"), { result: n * 2 });`,
    "changed.cjs": `module.exports = { tool: () => ({ result: "raw-output" }) };`,
    "pooled.ts": `setInterval(() => {}, 1000); export const tool = ({ n }: { n: number }) => ({ result: n * 2 });`,
    "wrong.mjs": "export default { tool: 1 };",
    "quits.mjs": "export default { tool: () => process.exit(0) };",
  });
  const replay = (session, ...flags) => rewind(["replay", session, "--adapters", ...flags], { cwd });
  const inProcess = (session, ...flags) => rewindInProcess(["replay", session, "--adapters", ...flags], { cwd });

  it("exits 0 on a match, with the JSON alone on stdout", async () => {
    const { code, stdout } = await replay("s.jsonl", "same.mjs", "--json");
    expect(JSON.parse(stdout)).to.include({ schemaVersion: 1, matched: 1, total: 1, divergence: null });
    expect(code).to.equal(0);
  });

  it("loads TypeScript, and ends although the module keeps a handle open", async () => {
    const { code, stdout } = await replay("s.jsonl", "pooled.ts", "--json");
    expect([code, JSON.parse(stdout).matched]).to.deep.equal([0, 1]);
  });

  it("exits 3 at a divergence, and shows values only when asked", async () => {
    const [hidden, shown] = await Promise.all([
      inProcess("s.jsonl", "changed.cjs"),
      inProcess("s.jsonl", "changed.cjs", "--show-values"),
    ]);
    expect(hidden.code).to.equal(3);
    expect(hidden.stdout).to.include("Step 0 (tool double)").and.include("$.result").and.not.include("raw-output");
    expect(shown.stdout).to.include("raw-output");
  });

  it("exits 1 for a damaged session and 2 for a bad module", async () => {
    const runs = await Promise.all([
      ...["altered.jsonl", "cut.jsonl"].map((session) => inProcess(session, "same.mjs")),
      ...["missing.mjs", "wrong.mjs"].map((module) => inProcess("s.jsonl", module)),
      replay("s.jsonl", "quits.mjs"),
    ]);
    expect(runs.map(({ code }) => code)).to.deep.equal([1, 1, 2, 2, 2]);
  });
});
