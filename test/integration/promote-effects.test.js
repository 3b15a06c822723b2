import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { textOf } from "../../dist/src/providers/messages.js";
import { allText, project, rewindInProcess, start, tempDir, writeFiles } from "../support/cli.js";
import { QUICK_FETCH } from "../support/quick-fetch.js";
import { startProvider } from "../support/servers.js";

const SECRET = "s3cret-of-the-database";
const AGENT = `${QUICK_FETCH}
import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
const read = (file) => fs.readFileSync(file, "utf8");
const ask = async (content) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
read(".env");
const context = [process.cwd(), fs.readdirSync("."), read(os.homedir() + "/.agentrc"), read("sum.txt")];
fs.writeFileSync("sum.txt", await ask([read("prompt.md"), ...context].join("\\n")));
console.log(await ask("Ran: " + execSync("echo ran >> log.txt; cat sum.txt")));`;

describe("a promoted test of an agent that edits files and runs commands", () => {
  it("passes in any tree and edits nothing, until a file that the agent reads is changed", async () => {
    const provider = await startProvider(({ messages }) => textOf(messages[0]).split("\n")[0]);
    const files = { "agent.mjs": AGENT, "prompt.md": "a + b", "sum.txt": "a - b", ".env": `DB_PASSWORD=${SECRET}\n` };
    let cwd = project({ ...files, ".gitignore": "node_modules\n.env\n" });
    let HOME = tempDir();
    writeFiles(HOME, { ".agentrc": "brief" });
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd });
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "first"],
    ])
      git(...args);
    const cli = (args, env) => rewindInProcess([...args, "--", "node", "agent.mjs"], { cwd, env: { ...env, HOME } });
    const tree = () =>
      ["sum.txt", "log.txt"]
        .map((name) => path.join(cwd, name))
        .map((file) => fs.existsSync(file) && fs.readFileSync(file, "utf8"));
    const test = async (name, env = provider.keyless) => {
      const before = tree();
      const { code, stdout, stderr } = await start(process.execPath, [`test/${name}.test.mjs`], {
        cwd,
        env: { ...env, HOME },
      }).done;
      expect(tree()).to.eql(before);
      return { code, output: stdout + stderr };
    };

    expect((await cli(["record", "--id", "s"], provider.env)).code).to.equal(0);
    const promote = (...flags) => cli(["promote", "s", "--out", "test", ...flags], provider.keyless);
    const missed = await promote("--goal-command", "grep -q minus sum.txt");
    expect([missed.code, fs.existsSync(path.join(cwd, "test"))], missed.stderr).to.eql([1, false]);
    const promoted = await promote("--goal-command", "grep -q + sum.txt");
    expect(promoted.stderr).to.include("The test passes").and.include("~/.agentrc");
    expect((await promote("--name", "pinned", "--as-recorded")).code).to.equal(0);
    expect(tree()).to.eql(["a + b", "ran\n"]);
    expect(allText(path.join(cwd, "test")))
      .to.include("  ./prompt.md\n")
      .and.include("+a + b")
      .and.not.include(SECRET);

    // Another checkout, in which the agent's work is undone and the files that git ignores are missing.
    for (const name of [".rewind", ".env", "log.txt"]) fs.rmSync(path.join(cwd, name), { recursive: true });
    git("checkout", "-q", ".");
    fs.renameSync(cwd, `${cwd} moved`);
    [cwd, HOME] = [`${cwd} moved`, tempDir()];
    const moved = await test("s");
    expect(moved.code, moved.output).to.equal(0);

    writeFiles(cwd, { "prompt.md": "b + a" });
    const [edited, pinned] = await Promise.all([test("s"), test("pinned")]);
    expect([edited.code, pinned.code], pinned.output).to.eql([1, 0]);
    expect(edited.output).to.include("prompt.md");
    expect(provider.requests).to.have.length(2);

    const updated = await test("s", { ...provider.env, REWIND_MODE: "update", REWIND_TOOL_MISS: "live" });
    expect(updated.code, updated.output).to.equal(0);
    expect(fs.readFileSync(path.join(cwd, "test/recordings/s/transcript.txt"), "utf8")).to.include("+b + a");

    // As in a shallow clone, the commit that the goal's workspace is made from is missing.
    fs.rmSync(path.join(cwd, ".git"), { recursive: true });
    const shallow = await test("s");
    expect([shallow.code, shallow.output.includes("is not checked again")], shallow.output).to.eql([0, true]);
  });
});
