import { expect } from "chai";
import { chat, editFile, toolCall, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

describe("doctor", () => {
  it("reports providers, counts, warnings, redactions and what to run next", async () => {
    const { dir, run, json } = workspace();
    const steps = [chat(), toolCall("login", { key: "__REDACTED_DB_PASSWORD__" }, true)];
    writeSession(dir, "s", steps, { facts: { warnings: ["A socket was not recorded."] } });
    expect(await json(["doctor", "s"])).to.deep.include({
      readable: true,
      providers: [{ provider: "openai", api: "openai-chat", models: ["gpt-4o-mini"], calls: 1 }],
      counts: { model: 1, tool: 1 },
      redacted: [{ name: "DB_PASSWORD", steps: [1] }],
    });
    const { stdout } = await run(["doctor", "s"]);
    expect(stdout).to.include("A socket was not recorded.").and.include("rewind-otel replay s -- node agent.mjs");
  });

  it("says which step cannot be served, and does not suggest a replay", async () => {
    const { dir, run } = workspace();
    writeSession(dir, "s", [chat(), chat({ lost: 5 })]);
    const { stdout } = await run(["doctor", "s"]);
    expect(stdout).to.include("incomplete").and.include("Step 1 cannot be served").and.not.include("otel replay");
  });

  it("says when nothing was captured", async () => {
    const { dir, run } = workspace();
    writeSession(dir, "s", []);
    expect((await run(["doctor", "s"])).stdout)
      .to.include("incomplete")
      .and.include("It captured nothing");
  });

  it("exits 1 for an altered session", async () => {
    const { dir, run } = workspace();
    editFile(`${writeSession(dir, "s", [chat()])}/agent.jsonl`, "Hello", "Hallo");
    const { code, stdout } = await run(["doctor", "s"]);
    expect(code).to.equal(1);
    expect(stdout).to.include("only up to the damage");
  });
});
