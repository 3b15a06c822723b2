import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { reachOf } from "../../dist/src/session/command-reach.js";
import { rewindInProcess, tempDir, writeFiles } from "../support/cli.js";
import { sh, tree } from "../support/coding-project.js";
import { chat, writeSession } from "../support/scripted-session.js";

const file = (data) => ({ type: "file", mode: 0o4755, content: { data, encoding: "utf8" } });
const link = (target) => ({ type: "link", target });

describe("a checkout of a stranger's session", () => {
  it("writes nothing outside its folder or into .git, and makes no link that leads out", async () => {
    const outer = tempDir();
    const [cwd, out] = [path.join(outer, "app"), path.join(outer, "out")];
    writeFiles(outer, { "app/a.txt": "a", "victim/keep.txt": "kept" });
    const commit = sh(cwd, "git init -qb main; git add -A; git commit -qm first; git rev-parse HEAD").trim();
    const states = [
      ...["../victim/x", `${outer}/victim/y`, ".git/hooks/pre-commit", "sub/.GIT/config", ".git"].map((name) => [
        name,
        file("x"),
      ]),
      ["abs", link(path.join(outer, "victim"))],
      ["abs/keep.txt", file("overwritten")],
      ["rel", link("../victim")],
      ["rel/keep.txt", { type: "absent" }],
      ["here", link(".")],
      ["through", link("here/../victim")],
    ];
    const refs = { "refs/heads/../../hooks/post-checkout": commit, config: commit };
    const repository = { head: commit, branch: "refs/heads/main\n[core]", refs, staged: [{ path: "../x" }] };
    const notes = [
      { base: { commit, prefix: "" } },
      { repository },
      ...states.map(([name, after]) => ({ path: name, after })),
    ];
    const facts = { roots: { project: "/nowhere", home: "/home/x", temp: "/tmp" } };
    writeSession(cwd, "s", [chat({ "rewind.changes": JSON.stringify(notes) })], { facts });

    const { code, stderr } = await rewindInProcess(["checkout", "s", "--out", out], { cwd });
    expect(code, stderr).to.equal(0);
    expect(stderr).to.include("The link rel leads out of the project");
    expect(tree(path.join(outer, "victim"))).to.deep.equal({ "keep.txt": "kept" });
    const links = { here: "-> .", through: "-> victim" };
    expect(tree(out)).to.deep.equal({ "a.txt": "a", abs: "folder", "abs/keep.txt": "x overwritten", ...links });
    expect(fs.statSync(path.join(out, "abs/keep.txt")).mode & 0o7000).to.equal(0);
    expect(fs.existsSync(path.join(out, ".git/hooks"))).to.equal(false);
    expect(sh(out, "git rev-parse HEAD").trim()).to.equal(commit);
  });
});

describe("the reach of a command line", () => {
  const lines = {
    machine: ["ps -o ppid= -p 12", "node --version", "which rg 2>/dev/null"],
    repository: ["git rev-parse --show-toplevel", "uname; git branch --show-current"],
    reads: ["git --no-optional-locks status --short | head -n 5", "cat 'a b'", "git log --format='%h %s'"],
    anything: [
      "npm test",
      "cat a > b",
      "ls $(rm x)",
      'ls "`rm x`"',
      "ls\nrm x",
      "ls & rm x",
      "git diff --output=x",
      "lsof",
      "git -c core.fsmonitor=reboot status",
    ],
  };
  it("is known only for plain commands that change nothing", () => {
    for (const [reach, examples] of Object.entries(lines)) {
      for (const line of examples) expect(reachOf(line), line).to.equal(reach);
    }
  });
});
