import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { workspace } from "../../support/workspace.js";

describe("quickstart", () => {
  it("prints the steps with the code, the code alone, or JSON", async () => {
    const { dir, run, json } = workspace();
    const [guide, bare, data] = await Promise.all([
      run(["quickstart", "anthropic", "--manager", "pnpm"]),
      run(["quickstart", "anthropic", "--format", "ts"]),
      json(["quickstart", "openai-compatible", "--manager", "bun"]),
    ]);
    expect(bare.stdout)
      .to.match(/^import /)
      .and.include("createAnthropicRewind()");
    expect(guide.stdout).to.include(bare.stdout).and.include("pnpm add @anthropic-ai/sdk");
    expect(guide.stdout).to.include("ANTHROPIC_API_KEY=... pnpm exec tsx agent.ts");
    expect(data.install[0]).to.match(/^npm pack \S+ && bun add \.\/rewind-otel-[\d.]+\.tgz$/);
    expect(data.env).to.deep.equal(["COMPATIBLE_BASE_URL", "COMPATIBLE_API_KEY"]);
    expect(fs.readdirSync(dir)).to.deep.equal([]);
  });

  it("writes a new file, and never overwrites one", async () => {
    const { dir, run } = workspace({ spawned: true });
    const first = await run(["quickstart", "openrouter", "--manager", "yarn", "--out", "src/my agent.ts"]);
    expect(first.stdout).to.include("yarn tsx 'src/my agent.ts'");
    const second = await run(["quickstart", "openai", "--out", "src/my agent.ts"]);
    expect(second.code).to.equal(2);
    expect(second.stderr).to.include("already exists");
    expect(fs.readFileSync(path.join(dir, "src/my agent.ts"), "utf8")).to.include("createOpenRouterRewind()");
  });

  it("says what it accepts", async () => {
    const { run } = workspace();
    const cases = [
      [["gemini"], "openrouter"],
      [["openai", "--manager", "pip"], "pnpm"],
      [["openai", "--out", "agent.mjs"], ".mts"],
    ];
    for (const [args, hint] of cases) {
      const { code, stderr } = await run(["quickstart", ...args]);
      expect(code).to.equal(2);
      expect(stderr).to.include(hint);
    }
  });
});
