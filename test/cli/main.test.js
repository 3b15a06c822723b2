import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "chai";
import { allText, CLI, rewind, tempDir, writeFiles } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { workspace } from "../support/workspace.js";

function shell(script, cwd) {
  const define = `rewind_otel() { "${process.execPath}" "${CLI}" "$@"; }`;
  return spawnSync("sh", ["-c", `${define}; ${script.replace(/^rewind-otel/, "rewind_otel")}`], {
    cwd,
    encoding: "utf8",
  });
}

describe("the command line", () => {
  it("prints the package's version, and a command's options", async () => {
    const { run } = workspace();
    const { version } = JSON.parse(fs.readFileSync(new URL("../../package.json", import.meta.url)));
    expect((await run(["--version"])).stdout).to.equal(`${version}\n`);
    expect((await run(["help", "ls"])).stdout).to.include("--limit");
    expect((await run(["pack", "--help"])).stdout).to.include("--redact-env");
  });

  for (const args of [["lst"], ["list", "--nope"], ["list", "--limit", "x"], ["show"], ["list", "--", "node"]]) {
    it(`exits 2 with advice and a JSON error for: ${args.join(" ")}`, async () => {
      const { code, stdout, stderr } = await workspace().run(["--json", ...args]);
      expect(code).to.equal(2);
      expect(stderr).to.match(/^error: .*\nnext: rewind-otel .*--help\n$/s);
      expect(stderr).not.to.match(/^\s+at /m);
      expect(JSON.parse(stdout).error.code).to.equal("BAD_INPUT");
    });
  }

  it("takes --store on either side of the command, and suggests commands that can be pasted", async () => {
    const { dir, run, json } = workspace();
    writeSession(dir, "first", [chat()]);
    fs.renameSync(`${dir}/.rewind`, `${dir}/Ann's store`);
    expect(await json(["--store", "Ann's store", "list"])).to.have.length(1);
    const { stderr } = await run(["show", "first", "7", "--store", "Ann's store"]);
    expect(shell(stderr.match(/^next: (.*)$/m)[1], dir).stdout).to.include("gpt-4o-mini");
  });

  for (const line of [
    "list",
    "inspect s",
    "show s 0",
    "context s",
    "tool s",
    "entropy s",
    "diff s 0 1",
    "doctor s",
    "verify s",
  ]) {
    it(`gives the same from the built program as in this process, for: ${line}`, async () => {
      const { dir, run } = workspace();
      writeSession(dir, "s", [chat(), toolCall("weather", "Paris", "Sunny")]);
      const spawned = await rewind(line.split(" "), { cwd: dir });
      expect(spawned).to.include({ code: line.startsWith("diff") ? 1 : 0, stderr: "" });
      expect(await run(line.split(" "))).to.deep.equal(spawned);
    });
  }

  it("gives big output whole to a slow reader, and is quiet when the reader leaves", () => {
    const { dir } = workspace();
    writeSession(dir, "big", [chat({ prompt: "word\n".repeat(100_000), answer: "the very end" })]);
    expect(shell("rewind-otel show big 0 | (sleep 1; tail -n 1)", dir).stdout).to.include("the very end");
    expect(shell("rewind-otel show big 0 | head -n 1", dir)).to.include({ stderr: "", status: 0 });
  });

  it("never lets a session's text carry control codes to the terminal", async () => {
    const { dir, run, json } = workspace();
    const text = "a\u001b]0;title\u0007b\u009b2Jc\u202ed\re";
    const step = chat({ model: text, prompt: text, answer: text, failure: text, "rewind.site": text });
    writeSession(dir, "odd", [step], { facts: { command: [text], warnings: [text], parent: { id: text, step: 0 } } });
    const commands = [
      "list",
      "inspect odd",
      "show odd 0",
      "show odd 0 --raw",
      "show odd --site x",
      "context odd",
      "doctor odd",
    ];
    for (const args of commands.flatMap((line) => [line, `${line} --json`])) {
      const { stdout, stderr } = await run(args.split(" "), { COLUMNS: "200" });
      expect(stdout + stderr, args)
        .to.include("title")
        .and.not.match(/[^\P{Cc}\n]|\u202e/u);
    }
    expect((await json(["context", "odd"])).messages[1].parts[0].content).to.equal(text);
  });
});

describe("the compile cache", () => {
  it("keeps none of an agent's source", async () => {
    const [cwd, TMPDIR] = [tempDir(), tempDir()];
    writeFiles(cwd, { "agent.mjs": 'globalThis.key = "written-in-the-source";' });
    const env = { TMPDIR, NODE_COMPILE_CACHE: undefined };
    await rewind(["record", "--", "node", "agent.mjs"], { cwd, env });
    expect(allText(TMPDIR)).to.not.include("written-in-the-source");
  });
});
